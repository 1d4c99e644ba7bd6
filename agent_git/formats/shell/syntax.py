"""Splits a shell script into simple commands, in one pass and without running anything."""

import re

# In a word, `$name` becomes MARK name MARK, and any other expansion has an empty name.
MARK = "\0"
UNKNOWN = MARK * 2

_MAX_NAME_LENGTH = 300
_MAX_DEPTH = 20  # of command substitutions

# Spaces and comments, and then a redirect, an operator, or nothing if a word comes next.
_TOKEN = re.compile(
    r"(?:[ \t\r]|\\\n|#[^\n]*+)*+"
    r"(?:(?P<redirect>(?:\d{1,2}|&)?(?:<<<|<<-|<<|>>|>\||>&|<&|<>|[<>](?!\()))"
    r"|(?P<operator>&&|\|\||\|&|;;|[;&|()\n]))?"
)
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]++""")
_QUOTED = re.compile(r'[^"\\$`]++')
_EXPANSION = re.compile(
    r"\$(\w++)|\$\{(\w++)\}|\$\{[^}]*+\}?|\$[@*#?$!-]|`(?:[^`\\]|\\.)*+`?", re.S
)
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.S)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class Command:
    """A program with its arguments, or a lone parenthesis."""

    def __init__(self, joiner: str) -> None:
        self.joiner = joiner  # the operator before it
        self.words: list[str] = []
        self.outputs: list[tuple[str, str]] = []  # redirect operator, target
        self.stdin: str | None = None
        self.stdin_is_inexact = False  # it is a heredoc as typed, parts of which the shell replaces

    @property
    def name(self) -> str:
        return self.words[0] if self.words else ""


def parse(script: str) -> list[Command]:
    """List a script's commands. Those inside `$(...)` are left out."""
    return _Parser(script.replace(MARK, "")).commands(0)


def unescape(text: str) -> str:
    """Read backslash escapes as printf does. Rare ones become unknown text."""
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], UNKNOWN), text)


def alternatives(word: str) -> list[str]:
    """Expand a word's first `{a,b}`. Any later one becomes unknown text."""
    head, *rest = re.split(r"\{([^{}]*)\}", word)
    tail = UNKNOWN.join(rest[1::2])
    if not rest or len(head) + len(tail) > _MAX_NAME_LENGTH:
        return [word]
    return [head + (choice or UNKNOWN) + tail for choice in rest[0].split(",")]


_Heredoc = tuple[Command, str, bool, bool]  # the arguments of `_Parser._heredoc`


def _parenthesis(previous: Command, parenthesis: str) -> list[Command]:
    """Make the command for a parenthesis, and the empty one that follows it."""
    # After a word, a parenthesis defines a function. That shows as the joiner `(`.
    command = Command("(" if previous.words else previous.joiner)
    command.words.append(parenthesis)
    return [command, Command(command.joiner if parenthesis == "(" else ";")]


class _Parser:
    def __init__(self, script: str) -> None:
        self.script = script
        self.position = 0

    def commands(self, depth: int) -> list[Command]:
        """Parse to the end of the script or, inside `$(...)`, to its closing parenthesis."""
        if depth > _MAX_DEPTH:
            raise ValueError("shell command nested too deeply")
        found = [Command(";")]
        heredocs: list[_Heredoc] = []  # whose text starts after the current line
        open_parentheses = 0
        while self.position < len(self.script):
            token = self._take(_TOKEN)
            assert token  # the pattern can match nothing
            operator = token["operator"]
            if token["redirect"]:
                heredocs += self._redirect(found[-1], token["redirect"], depth)
            elif not operator:
                if self.position < len(self.script):
                    found[-1].words.append(self._word(depth))
            elif operator == "(" and not depth and self.script.startswith("(", self.position):
                self._until("))")  # arithmetic
            elif operator in "()":
                open_parentheses += 1 if operator == "(" else -1
                if depth and open_parentheses < 0:
                    break
                found += _parenthesis(found[-1], operator)
            else:
                while operator == "\n" and heredocs:
                    self._heredoc(*heredocs.pop(0))
                if found[-1].words or found[-1].outputs:
                    found.append(Command(operator))
                elif operator != "\n":
                    found[-1].joiner = operator
        return [command for command in found if command.words or command.outputs]

    def _redirect(self, command: Command, operator: str, depth: int) -> list[_Heredoc]:
        """Read a redirect's target. If it opens a heredoc, return that."""
        while self.script.startswith((" ", "\t"), self.position):
            self.position += 1
        start = self.position
        target = self._word(depth)
        if operator in ("<<", "<<-"):
            is_quoted = self.script[start : self.position] != target
            return [(command, target, is_quoted, operator == "<<-")]
        is_comparison = "[[" in command.words[:2] and command.words[-1] != "]]"
        joins_streams = operator.endswith("&") and len(target) <= 1  # as in `2>&1`
        if operator == "<<<":
            command.stdin = target + "\n"
        elif ">" in operator and not is_comparison and not joins_streams:
            command.outputs.append((operator, target))
        return []

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.script, self.position):
            self.position = match.end()
        return match

    def _until(self, stop: str) -> str:
        start, end = self.position, self.script.find(stop, self.position)
        end = len(self.script) if end < 0 else end
        self.position = end + len(stop)
        return self.script[start:end]

    def _word(self, depth: int) -> str:
        parts = []
        quoted = False
        while pair := self.script[self.position : self.position + 2]:
            if match := self._take(_QUOTED if quoted else _PLAIN):
                parts.append(match[0])
            elif pair[0] == '"':
                quoted = not quoted
                self.position += 1
            elif pair[0] == "'":
                self.position += 1
                parts.append(self._until("'"))
            elif pair[0] == "\\":
                self.position += 2
                if pair != "\\\n":
                    parts.append(pair if quoted and pair[1:] not in '"\\$`' else pair[1:])
            elif pair in ("$(", "<(", ">("):
                self.position += 2
                self.commands(depth + 1)
                parts.append(UNKNOWN)
            elif not quoted and (match := self._take(_ANSI_QUOTED)):
                parts.append(unescape(match[1]))
            elif match := self._take(_EXPANSION):
                parts.append(MARK + (match[1] or match[2] or "") + MARK)
            elif pair[0] == "$":
                self.position += 1
                parts.append("$")
            else:
                break
        return "".join(parts)

    def _heredoc(self, command: Command, end: str, quoted: bool, strip_tabs: bool) -> None:
        lines = []
        while self.position < len(self.script):
            line = self._until("\n")
            line = line.lstrip("\t") if strip_tabs else line
            if line.removesuffix("\r") == end:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        if not quoted:  # the shell then expands variables and commands, and drops backslashes
            command.stdin_is_inexact = bool(
                re.search(r"`|\$[\w({@*#?$!-]", re.sub(r"\\.", "", body))
            )
            body = re.sub(r"\\(?:([$`\\])|\n)", lambda match: match[1] or "", body)
        command.stdin = body
