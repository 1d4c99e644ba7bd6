"""The two executables. Errors are caught here and nowhere else."""

import gc
import os
import sys

from agent_git.cli import quick, spec

_USER_ERROR, _BUG, _INTERRUPTED = 1, 3, 130


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["hook"]:  # for pre-commit, and a hook script whose Python has gone
        from agent_git.triggers import worker

        worker.main(words[1:])
    if words[:1] and words[0] in quick.SERVED:
        command = spec.load(words[0])
        if (values := quick.parse(command, words[1:])) is not None:
            return command(**values) or 0
    from agent_git.cli import app

    try:
        app.run(words)
    except SystemExit as finished:
        return int(finished.code or 0)
    return 0


def _complain(message: object) -> None:
    from agent_git.text.words import safe

    print(f"git agent: {safe(str(message))}", file=sys.stderr)


def _report(error: Exception) -> int:
    from agent_git.model import UserError
    from agent_git.store.database import is_busy, is_unwritable

    if isinstance(error, OSError) and error.filename:
        _complain(f"{error.filename}: {error.strerror}")
    elif isinstance(error, UserError | OSError) or is_unwritable(error) or is_busy(error):
        _complain(error)
    else:
        import traceback

        traceback.print_exception(error)
        _complain("this is a bug; please report it with the lines above")
        return _BUG
    return _USER_ERROR


def run(words: list[str]) -> int:
    try:
        status = _dispatch(words)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        return _report(error)
    return status


def _main(words: list[str]) -> int:
    gc.set_threshold(100_000)  # we make many small objects and few cycles, importing included
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(words)
    if words[:1] and words[0] in quick.SERVED:
        sys.stderr.flush()
        os._exit(status)  # tearing the interpreter down would add a tenth to these
    return status


def main() -> int:
    return _main(sys.argv[1:])


def blame() -> int:
    return _main(["blame", *sys.argv[1:]])
