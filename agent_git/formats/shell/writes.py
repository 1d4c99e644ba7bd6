"""Follows a script's folder, variables and branches, and collects what it writes."""

import os
import re
from collections.abc import Iterable

from agent_git.findings import Call, Edit, Hunk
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

_MAX_VALUE_LENGTH = 1024  # of a variable or a folder's name, so that neither grows without bound
_MAX_NESTED_SHELLS = 3
_BRANCH_STARTS = ("if", "for", "while", "until", "case", "select")
_BRANCH_ENDS = ("fi", "done", "esac", "}")
_BEFORE_PROGRAM = ("if", "while", "until", "then", "elif", "else", "do", "{", "}", "!")
_NOT_PROGRAMS = ("(", ")", "fi", "done", "esac")
_RELIABLE_PROGRAMS = ("cat", "echo", "printf", "tee", "mkdir", "chmod")  # all but never fail


class _Certainty:
    """Tells, for each command of a script in turn, whether it certainly ran."""

    def __init__(self, commands: list[Command], succeeded: bool | None) -> None:
        self._succeeded = succeeded
        # If the script failed, a command counts only if a later one can take the blame for that.
        self._blameless = len(commands)
        if succeeded is False:
            fallible = [n for n, c in enumerate(commands) if c.name not in _RELIABLE_PROGRAMS]
            self._blameless = max(fallible, default=0)
        self._open_branches = 0
        self._follows_or = False  # this chain of `&&` and pipes comes after `||`
        self._chain_may_be_broken = False
        self._exits_on_error = False  # after `set -e`
        self._may_have_exited = False

    def enter(self, number: int, name: str, joiner: str) -> bool:
        """Move on to a command, and say whether it certainly ran."""
        defines_function = name == "(" and joiner == "("
        if name in _BRANCH_STARTS or defines_function:
            self._open_branches += 1
        elif name in _BRANCH_ENDS and self._open_branches:
            self._open_branches -= 1
        if joiner not in ("&&", "|"):
            self._chain_may_be_broken, self._follows_or = False, joiner == "||"
        if self._open_branches or self._follows_or:
            return False
        if self._succeeded:
            return True
        return number < self._blameless and not (self._chain_may_be_broken or self._may_have_exited)

    def leave(self, name: str, words: list[str], may_have_failed: bool) -> None:
        if name == "set" and any(re.match(r"-\w*e", word) for word in words):
            self._exits_on_error = True
        if may_have_failed:
            self._chain_may_be_broken = True
        if name in ("exit", "return") or (may_have_failed and self._exits_on_error):
            self._may_have_exited = True


class _Input:
    """A command's standard input."""

    def __init__(self, text: str | None = None, is_inexact: bool = False) -> None:
        self.text = text  # None if it is not known
        self.is_inexact = is_inexact  # it is a heredoc as typed, parts of which the shell replaces


class Writes:
    """`edits` are the writes that certainly happened. `doubted` has the paths of any others."""

    def __init__(self, call: Call, cwd: str, succeeded: bool | None) -> None:
        self.edits: list[Edit] = []
        self.doubted: dict[str, None] = {}  # an ordered set of files, folders and glob patterns
        self._call, self._start_folder, self._succeeded = call, cwd, succeeded
        self._cwd = cwd  # holds a MARK after a `cd` that we cannot follow
        self._variables = {"HOME": os.path.expanduser("~")}
        self._edits_of_path: dict[str, int] = {}
        self._nested_shells = 0

    def follow(self, script: str) -> None:
        try:
            self._follow_script(script, is_reached=True)
        except UNREADABLE:
            self._doubt(HERE)

    def _follow_script(self, script: str, is_reached: bool) -> None:
        commands = parse(script)
        certainty = _Certainty(commands, self._succeeded)
        outer_folders: list[str] = []
        piped = _Input()
        for number, command in enumerate(commands):
            words = [self._expand(word) for word in command.words]
            name = words[0] if words else ""
            is_certain = certainty.enter(number, name, command.joiner) and is_reached
            stdin = piped if command.joiner == "|" else _Input()
            if command.stdin is not None:
                stdin = _Input(self._expand(command.stdin), command.stdin_is_inexact)
            if name in ("(", "pushd"):
                outer_folders.append(self._cwd)
            elif name in (")", "popd") and outer_folders:
                self._cwd = outer_folders.pop()
            self._assign(words)
            words = _program_and_arguments(words)
            piped = _Input(self._run(command, words, stdin, is_certain), stdin.is_inexact)
            has_entered = name == "cd" and MARK not in self._cwd and os.path.isdir(self._cwd)
            is_reliable = has_entered or not words or name in (*_RELIABLE_PROGRAMS, "set")
            certainty.leave(name, words, may_have_failed=not is_reliable)

    def _run(
        self, command: Command, words: list[str], stdin: _Input, is_certain: bool
    ) -> str | None:
        """Collect one command's writes. Return what it sends down a pipe, if that is known."""
        name, args = (program(words[0]), words[1:]) if words else ("", [])
        output = printed(name, args, stdin.text)
        targets = [(operator, self._expand(target)) for operator, target in command.outputs]
        if name == "tee":
            operator = ">>" if "-a" in args or "--append" in args else ">"
            targets += [(operator, target) for target in operands(args)]
        is_redirected = False
        for operator, target in targets:
            if operator.startswith("2"):
                self._doubt([target])
            else:
                self._redirect(operator, target, output, stdin, is_certain)
                is_redirected = is_redirected or not target.startswith(("/dev/", "/tmp/"))
        if name == "tee":
            return output
        if name in ("cd", "pushd"):
            self._change_folder(args)
        elif words:
            self._run_program(words, stdin, is_certain, is_redirected)
        return None if is_redirected else output

    def _redirect(
        self, operator: str, target: str, output: str | None, stdin: _Input, is_certain: bool
    ) -> None:
        if output is None or stdin.is_inexact:
            self._doubt([target])
        if output is not None and target:
            if operator.endswith(">>"):
                edit = Edit(self._call, self._path(target), hunks=(Hunk("", output),))
            else:
                edit = Edit(self._call, self._path(target), after=output)
            self._add([edit], is_certain)

    def _change_folder(self, args: list[str]) -> None:
        unnamed = UNKNOWN if args else "~/"  # as in `cd -`, and in a bare `cd`
        folder = self._path(next(iter(operands(args)), unnamed))
        is_too_long = len(folder) >= _MAX_VALUE_LENGTH
        self._cwd = os.path.join(self._start_folder, UNKNOWN) if is_too_long else folder

    def _run_program(
        self, words: list[str], stdin: _Input, is_certain: bool, is_redirected: bool
    ) -> None:
        name, args, folder = program(words[0]), words[1:], self._cwd
        if name == "git":
            if args[:1] == ["-C"] and args[1:]:
                self._cwd, args = self._path(args[1]), args[2:]
            if args[:1] in (["mv"], ["apply"]):
                name, *args = args
        if name in ("apply_patch", "applypatch", "apply", "patch"):
            self._patch(name, args, stdin, is_certain)
        elif name == "mv":
            self._move(args, is_certain)
        elif name in ("sh", "bash", "zsh") and (script := _inline_script(args, stdin.text)):
            self._follow_nested(script, is_certain and not stdin.is_inexact)
        else:
            self._doubt(written(words, stdin.text, self._cwd.replace(MARK, ""), is_redirected))
        self._cwd = folder  # neither `git -C` nor a nested shell moves the outer one

    def _follow_nested(self, script: str, is_reached: bool) -> None:
        if self._nested_shells == _MAX_NESTED_SHELLS:
            raise ValueError("shells nested too deeply")
        self._nested_shells += 1
        self._follow_script(script.replace(MARK, "$_"), is_reached)  # what is unknown stays so
        self._nested_shells -= 1

    def _patch(self, name: str, args: list[str], stdin: _Input, is_certain: bool) -> None:
        if {"--check", "--stat", "--numstat", "--dry-run"}.intersection(args):
            return
        edits: list[Edit] = []
        is_known = MARK not in self._cwd and MARK not in (stdin.text or "")
        if is_known and name in ("apply_patch", "applypatch"):
            edits += patches.apply_patch(self._call, stdin.text or "".join(args[:1]), self._cwd)
        elif is_known and stdin.text:
            folder = self._path(option(args, "-d", "--directory") or ".")
            edits += patches.unified_edits(self._call, stdin.text, folder)
        # Unlike a redirect, a patch often fails.
        is_applied = self._succeeded is not False and not {"-R", "--reverse"}.intersection(args)
        self._add(edits, is_certain and is_applied)
        if stdin.is_inexact or not edits:
            self._doubt([edit.path for edit in edits] or HERE)

    def _move(self, args: list[str], is_certain: bool) -> None:
        for name, target in destinations(args, self._cwd.replace(MARK, "")):
            source, path = self._path(name), self._path(target)
            is_pattern = re.search(f"[*?{{{MARK}]", source)
            if not is_pattern:
                self._add([Edit(self._call, path, moved_from=source)], is_certain)
            is_from_outside = not source.startswith(os.path.join(self._start_folder, ""))
            if is_pattern or is_from_outside or source in self.doubted:
                self._doubt([path])

    def _add(self, edits: list[Edit], is_certain: bool) -> None:
        for edit in edits:
            if not is_certain or MARK in edit.path:
                self._doubt([edit.path])
            elif not edit.path.startswith("/dev/"):
                number = self._edits_of_path[edit.path] = self._edits_of_path.get(edit.path, 0) + 1
                if number > 1:
                    edit = edit._replace(call=self._call._replace(id=f"{self._call.id}#{number}"))
                self.edits.append(edit)

    def _doubt(self, names: Iterable[str]) -> None:
        for name in filter(None, names):
            for choice in filter(None, alternatives(name)):
                pattern = re.sub(f"{MARK}+", "*", self._path(choice))
                if not pattern.startswith("/dev/"):
                    self.doubted[pattern] = None

    def _assign(self, words: list[str]) -> None:
        if words[:1] in (["for"], ["read"]):
            for name in words[1:]:
                self._variables.pop(name, None)
            choices = ",".join(words[3:])
            if words[2:3] == ["in"] and len(choices) < _MAX_VALUE_LENGTH:
                self._variables[words[1]] = f"{{{choices}}}"  # which `alternatives` expands
        assignments = words[1:] if words[:1] == ["export"] else words
        for word in assignments:
            name, equals, value = word.partition("=")
            if not equals:
                break
            self._variables[name] = value if len(value) < _MAX_VALUE_LENGTH else UNKNOWN

    def _expand(self, word: str) -> str:
        if MARK not in word:
            return word
        self._variables["PWD"] = self._cwd
        parts = word.split(MARK)  # every second part is a variable's name
        parts[1::2] = [self._variables.get(name, UNKNOWN) for name in parts[1::2]]
        return "".join(parts)

    def _path(self, name: str) -> str:
        stand_in = "\x01"  # `absolute` refuses MARK
        path = absolute(name.replace(MARK, stand_in), self._cwd.replace(MARK, stand_in))
        return path.replace(stand_in, MARK)


def _program_and_arguments(words: list[str]) -> list[str]:
    if not words or words[0] in _NOT_PROGRAMS:
        return []
    start = next((n for n, word in enumerate(words) if word not in _BEFORE_PROGRAM), len(words))
    return unwrap(words[start:])


def _inline_script(args: list[str], stdin: str | None) -> str | None:
    """Return the script that a shell is given with `-c` or, without a file, on standard input."""
    return option(args, "-c", "-lc", "-ec") or (None if operands(args) else stdin)
