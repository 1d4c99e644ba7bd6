"""What git's hooks run: `python -m agent_git.triggers.worker [HOOK [ARGUMENT...]]`.

Without a hook's name it is in the background, and has no time limit.
"""

import gc
import os
import sys


def main(words: list[str]) -> None:
    gc.set_threshold(100_000)  # we make many small objects and few cycles, importing included
    from agent_git.listener import StderrListener

    try:
        from agent_git.git.location import start_locating

        located = start_locating()
        from agent_git.triggers import dispatch  # while git looks

        dispatch.run(located(), words)
    except Exception as error:  # nothing may fail the git command
        StderrListener().notice(f"not recorded yet: {str(error) or type(error).__name__}")
    finally:
        os._exit(0)  # tearing the interpreter down would only keep git waiting


if __name__ == "__main__":
    main(sys.argv[1:])
