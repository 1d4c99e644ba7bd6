"""What an agent's shell command wrote, as far as its text shows."""

import os
import re
from collections.abc import Iterable, Iterator

from agent_git.formats import patches
from agent_git.formats.fields import UNREADABLE, absolute
from agent_git.formats.shell.output import printed
from agent_git.formats.shell.programs import (
    HERE,
    destinations,
    operands,
    option,
    program,
    unwrap,
    written,
)
from agent_git.formats.shell.syntax import MARK, UNKNOWN, Command, alternatives, parse
from agent_git.model import Call, Edit, Hunk, PossibleEdit

_MAX_VALUE = 1024  # of a variable or a folder's name, so that neither can grow without bound
_MAX_SHELLS = 3
_OPENERS = ("if", "for", "while", "until", "case", "select")
_KEYWORDS = ("if", "while", "until", "then", "elif", "else", "do", "{", "}", "!")
_WRITERS = ("cat", "echo", "printf", "tee", "mkdir", "chmod")  # all but never fail
# Most commands only look, and telling so without parsing makes a first read much faster.
_PLAINLY_QUIET = (
    r"(?:(?:git (?:add|diff|log|show|status)|go test|cat|cd|grep|head|ls|rg|tail|wc)(?![^ ])"
    r"(?:2>&1|2>/dev/null|[^\n;&|()<>`])*+(?:(?:&&|[;|]) *+|$))++"
)
_COMPLAINT = r"(?:\b(?:ba|da|z)?sh|\(eval\)|\btee):([^\n]{1,500})"
_RESTORES = "am checkout cherry-pick merge pull rebase reset restore revert stash switch worktree"


def findings(
    call: Call, command: str, cwd: str, succeeded: bool | None, said: str = ""
) -> Iterator[Edit | PossibleEdit]:
    """Yield a command's edits in order, then one paths for whatever else it may have written.

    `succeeded` is None when the outcome is unknown. Do not pass a command that was refused.
    `said` is its output, which may show that a redirect failed though the script went on.
    A second edit of one path has `#2` added to its call's id, and so on.
    """
    if re.fullmatch(_PLAINLY_QUIET, command):
        return
    run = _Run(call, cwd, succeeded)
    try:
        run.script(command, 0, True)
    except UNREADABLE:
        run.touch(HERE)
    complaints = re.findall(_COMPLAINT, said) if run.edits else ()
    for edit in run.edits:
        if any(
            os.path.basename(edit.path) in line or "syntax error" in line for line in complaints
        ):
            run.touched[edit.path] = None
        else:
            yield edit
    if run.touched:
        yield PossibleEdit(call, tuple(run.touched))


def commits(command: str) -> bool:
    return "commit" in command and "commit" in _git_verbs(command)


def restores(command: str) -> bool:
    """Say whether git may have brought back text that the agent did not write."""
    return not _git_verbs(command).isdisjoint(_RESTORES.split())


def _git_verbs(script: str) -> set[str]:
    # Quoted text is searched too, for the sake of `sh -c` and scripts in other languages.
    return set(re.findall(r"\bgit(?: +-[Cc] +\S{1,300}| +--\S{1,300}){0,9} +([a-z-]+)", script))


class _Run:
    """Follows a script's folder, variables and branches."""

    def __init__(self, call: Call, cwd: str, succeeded: bool | None) -> None:
        self.call, self.start, self.succeeded = call, cwd, succeeded
        self.cwd = cwd  # holds a MARK after a `cd` that we cannot follow
        self.variables = {"HOME": os.path.expanduser("~")}
        self.edits: list[Edit] = []
        self.touched: dict[str, None] = {}
        self.writes: dict[str, int] = {}

    def script(self, text: str, shells: int, reached: bool) -> None:
        commands = parse(text)
        # After a failure, a write is trusted only if something later can take the blame.
        fallible = [at for at, c in enumerate(commands) if "".join(c.words[:1]) not in _WRITERS]
        trusted_until = max(fallible, default=0) if self.succeeded is False else len(commands)
        folders: list[str] = []
        branches = 0
        chain_held, may_have_exited, strict, optional = True, False, False, False
        piped: tuple[str | None, bool] = (None, False)
        for at, command in enumerate(commands):
            words = [self._expand(word) for word in command.words]
            first = "".join(words[:1])
            branches += first in _OPENERS or (first == "(" and command.joiner == "(")
            branches -= branches > 0 and first in ("fi", "done", "esac", "}")
            if command.joiner not in ("&&", "|"):
                chain_held, optional = True, command.joiner == "||"
            stdin = piped if command.joiner == "|" else (None, False)
            if command.stdin is not None:
                stdin = self._expand(command.stdin), command.expands
            ran = self.succeeded or (chain_held and not may_have_exited and at < trusted_until)
            certain = bool(ran and reached and not branches and not optional)
            if first in ("(", "pushd"):
                folders.append(self.cwd)
            elif first in (")", "popd") and folders:
                self.cwd = folders.pop()
            self._assign(words)
            start = next((i for i, word in enumerate(words) if word not in _KEYWORDS), len(words))
            words = [] if first in ("(", ")", "fi", "done", "esac") else unwrap(words[start:])
            piped = self._command(command, words, *stdin, certain, shells), stdin[1]
            entered = first == "cd" and MARK not in self.cwd and os.path.isdir(self.cwd)
            safe = entered or not words or first in (*_WRITERS, "set")
            chain_held &= safe
            strict |= first == "set" and any(re.match(r"-\w*e", word) for word in words)
            may_have_exited |= first in ("exit", "return") or (strict and not safe)

    def touch(self, names: Iterable[str]) -> None:
        for name in filter(None, names):
            for choice in filter(None, alternatives(name)):
                path = re.sub(f"{MARK}+", "*", self._path(choice))
                if not path.startswith("/dev/"):
                    self.touched[path] = None

    def _command(
        self,
        command: Command,
        words: list[str],
        stdin: str | None,
        expands: bool,
        certain: bool,
        shells: int,
    ) -> str | None:
        """Record one command's writes, and return what it prints if that is known."""
        name, args = program("".join(words[:1])), words[1:]
        output = printed(name, args, stdin)
        targets = [(operator, self._expand(target)) for operator, target in command.outputs]
        if name == "tee":
            appends = "-a" in args or "--append" in args
            targets += [(">>" if appends else ">", target) for target in operands(args)]
        for operator, target in targets:
            if output is None or expands or operator[0] == "2":
                self.touch([target])
            if output is not None and operator[0] != "2" and target:
                edit = Edit(self.call, self._path(target))
                if operator.endswith(">>"):
                    self._record([edit._replace(hunks=(Hunk("", output),))], certain)
                else:
                    self._record([edit._replace(after=output)], certain)
        redirected = any(
            op[0] != "2" and not to.startswith(("/dev/", "/tmp/")) for op, to in targets
        )
        outer = self.cwd
        if name == "git":
            if args[:1] == ["-C"] and args[1:]:
                self.cwd, args = self._path(args[1]), args[2:]
            if args[:1] in (["mv"], ["apply"]):
                name, args = args[0], args[1:]
        if name in ("cd", "pushd"):
            folder = self._path((operands(args) or [UNKNOWN if args else "~/"])[0])
            outer = folder if len(folder) < _MAX_VALUE else os.path.join(self.start, UNKNOWN)
        elif name in ("apply_patch", "applypatch", "apply", "patch"):
            self._patch(name, args, stdin, certain, expands)
        elif name == "mv":
            self._move(args, certain)
        elif name in ("sh", "bash", "zsh") and (inner := _inline_script(args, stdin)):
            if shells == _MAX_SHELLS:
                raise ValueError("shells nested too deeply")
            self.script(inner.replace(MARK, "$_"), shells + 1, certain and not expands)
        elif words and name != "tee":
            self.touch(written(words, stdin, self.cwd.replace(MARK, ""), redirected))
        self.cwd = outer
        return output if name == "tee" or not redirected else None

    def _patch(
        self, name: str, args: list[str], stdin: str | None, certain: bool, expands: bool
    ) -> None:
        if {"--check", "--stat", "--numstat", "--dry-run"}.intersection(args):
            return
        edits: list[Edit] = []
        if MARK in self.cwd or MARK in (stdin or ""):
            pass
        elif name in ("apply_patch", "applypatch"):
            edits += patches.apply_patch(self.call, stdin or "".join(args[:1]), self.cwd)
        elif stdin:
            folder = self._path(option(args, "-d", "--directory") or ".")
            edits += patches.unified_edits(self.call, stdin, folder)
        # Unlike a redirect, a patch often fails.
        applied = self.succeeded is not False and not {"-R", "--reverse"}.intersection(args)
        self._record(edits, certain and applied)
        if expands or not edits:
            self.touch([edit.path for edit in edits] or HERE)

    def _move(self, args: list[str], certain: bool) -> None:
        for name, target in destinations(args, self.cwd.replace(MARK, "")):
            source, path = self._path(name), self._path(target)
            exact = not re.search(f"[*?{{{MARK}]", source)
            if exact:
                self._record([Edit(self.call, path, moved_from=source)], certain)
            from_outside = not source.startswith(os.path.join(self.start, ""))
            if not exact or from_outside or source in self.touched:
                self.touch([path])

    def _record(self, edits: list[Edit], certain: bool) -> None:
        for edit in edits:
            if not certain or MARK in edit.path:
                self.touch([edit.path])
            elif not edit.path.startswith("/dev/"):
                number = self.writes[edit.path] = self.writes.get(edit.path, 0) + 1
                again = self.call._replace(id=f"{self.call.id}#{number}")
                self.edits.append(edit._replace(call=again) if number > 1 else edit)

    def _assign(self, words: list[str]) -> None:
        if words[:1] in (["for"], ["read"]):
            for name in words[1:]:
                self.variables.pop(name, None)
            if words[2:3] == ["in"] and len(choices := ",".join(words[3:])) < _MAX_VALUE:
                self.variables[words[1]] = f"{{{choices}}}"
        for word in words[1:] if words[:1] == ["export"] else words:
            name, equals, value = word.partition("=")
            if not equals:
                break
            self.variables[name] = value if len(value) < _MAX_VALUE else UNKNOWN

    def _expand(self, word: str) -> str:
        parts = word.split(MARK)
        self.variables["PWD"] = self.cwd
        parts[1::2] = [self.variables.get(name, UNKNOWN) for name in parts[1::2]]
        return "".join(parts)

    def _path(self, name: str) -> str:
        stand_in = "\x01"  # `absolute` refuses MARK
        path = absolute(name.replace(MARK, stand_in), self.cwd.replace(MARK, stand_in))
        return path.replace(stand_in, MARK)


def _inline_script(args: list[str], stdin: str | None) -> str | None:
    return option(args, "-c", "-lc", "-ec") or (None if operands(args) else stdin)
