"""Split a shell script into simple commands, in one pass and without running anything."""

import re

# In a word, `$name` becomes MARK name MARK, and any other expansion has an empty name.
MARK = "\0"
UNKNOWN = MARK * 2
_MAX_NAME = 300
MAX_DEPTH = 20  # of command substitutions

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
        self.expands = False  # stdin is a heredoc as typed, parts of which the shell replaces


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
    if not rest or len(head) + len(tail) > _MAX_NAME:
        return [word]
    return [head + (choice or UNKNOWN) + tail for choice in rest[0].split(",")]


class _Parser:
    def __init__(self, script: str) -> None:
        self.script = script
        self.at = 0

    def commands(self, depth: int) -> list[Command]:
        if depth > MAX_DEPTH:
            raise ValueError("shell command nested too deeply")
        found = [Command(";")]
        heredocs: list[tuple[Command, str, bool, bool]] = []
        parentheses = 0
        while self.at < len(self.script):
            command = found[-1]
            token = self._take(_TOKEN)
            assert token  # the pattern can match nothing
            if redirect := token["redirect"]:
                while self.script.startswith((" ", "\t"), self.at):
                    self.at += 1
                start = self.at
                target = self._word(depth)
                if redirect in ("<<", "<<-"):
                    quoted = self.script[start : self.at] != target
                    heredocs.append((command, target, quoted, redirect == "<<-"))
                elif redirect == "<<<":
                    command.stdin = target + "\n"
                elif "[[" in command.words[:2] and command.words[-1] != "]]":
                    pass  # a comparison
                elif ">" in redirect and not (redirect.endswith("&") and len(target) <= 1):
                    command.outputs.append((redirect, target))
            elif operator := token["operator"]:
                if operator == "\n":
                    for heredoc in heredocs:
                        self._heredoc(*heredoc)
                    heredocs.clear()
                if operator == "(" and not depth and self.script.startswith("(", self.at):
                    self._until("))")  # arithmetic
                elif operator in "()":
                    parentheses += 1 if operator == "(" else -1
                    if depth and parentheses < 0:
                        break
                    found.append(Command("(" if command.words else command.joiner))
                    found[-1].words.append(operator)
                    found.append(Command(found[-1].joiner if operator == "(" else ";"))
                elif command.words or command.outputs:
                    found.append(Command(operator))
                elif operator != "\n":
                    command.joiner = operator
            elif self.at < len(self.script):
                command.words.append(self._word(depth))
        return [command for command in found if command.words or command.outputs]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.script, self.at):
            self.at = match.end()
        return match

    def _until(self, stop: str) -> str:
        start, end = self.at, self.script.find(stop, self.at)
        end = len(self.script) if end < 0 else end
        self.at = end + len(stop)
        return self.script[start:end]

    def _word(self, depth: int) -> str:
        parts = []
        quoted = False
        while pair := self.script[self.at : self.at + 2]:
            if match := self._take(_QUOTED if quoted else _PLAIN):
                parts.append(match[0])
            elif pair[0] == '"':
                quoted = not quoted
                self.at += 1
            elif pair[0] == "'":
                self.at += 1
                parts.append(self._until("'"))
            elif pair[0] == "\\":
                self.at += 2
                if pair != "\\\n":
                    parts.append(pair if quoted and pair[1:] not in '"\\$`' else pair[1:])
            elif pair in ("$(", "<(", ">("):
                self.at += 2
                self.commands(depth + 1)
                parts.append(UNKNOWN)
            elif not quoted and (match := self._take(_ANSI_QUOTED)):
                parts.append(unescape(match[1]))
            elif match := self._take(_EXPANSION):
                parts.append(MARK + (match[1] or match[2] or "") + MARK)
            elif pair[0] == "$":
                self.at += 1
                parts.append("$")
            else:
                break
        return "".join(parts)

    def _heredoc(self, command: Command, end: str, quoted: bool, strip_tabs: bool) -> None:
        lines = []
        while self.at < len(self.script):
            line = self._until("\n")
            line = line.lstrip("\t") if strip_tabs else line
            if line.removesuffix("\r") == end:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        if not quoted:
            command.expands = bool(re.search(r"`|\$[\w({@*#?$!-]", re.sub(r"\\.", "", body)))
            body = re.sub(r"\\(?:([$`\\])|\n)", lambda match: match[1] or "", body)
        command.stdin = body
