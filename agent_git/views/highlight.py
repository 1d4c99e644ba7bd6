"""A file as highlighted runs of lines, each with one author."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, String, Text

from agent_git.model import Verdict
from agent_git.text.lines import shown
from agent_git.text.words import safe

MAX_BYTES = 2_000_000  # in one page; lexing takes over a second for each million
_MAX_LINE = 2000  # some lexers take quadratic time over minified code
_COLOURED = (Comment, Keyword, String, Number, Name.Function, Name.Class, Name.Tag, Generic.Heading)


class Run(NamedTuple):
    verdict: Verdict
    numbers: range
    code: Markup


@cache
def _coarse(token: Any) -> Any:
    """A few kinds of token make a much smaller page than all of them."""
    return next((kind for kind in _COLOURED if token in kind), Text)


@cache
def _lexer(name: str) -> Lexer:
    lexer: Lexer = (find_lexer_class_for_filename(name) or TextLexer)(stripnl=False)
    return lexer


class Highlighter:
    """Highlights files until its allowance is spent, and leaves the rest plain."""

    def __init__(self) -> None:
        self._room = MAX_BYTES
        self._formatter = HtmlFormatter(nowrap=True)

    def _lines(self, path: str, lines: list[str]) -> list[str]:
        text = "".join(f"{line}\n" for line in lines)
        if len(text) <= self._room and max(map(len, lines)) <= _MAX_LINE:
            self._room -= len(text)
            stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
            lexer = _lexer(f"file.{suffix}" if stem else dot + suffix)
            tokens = ((_coarse(token), value) for token, value in lexer.get_tokens(text))
            marked: list[str] = pygments.format(tokens, self._formatter).split("\n")[:-1]
            if len(marked) == len(lines):  # some lexers drop or join lines
                return marked
        return list(map(Markup.escape, lines))

    def runs(self, path: str, lines: Sequence[tuple[bytes, Verdict]]) -> Iterator[Run]:
        marked = self._lines(path, [safe(shown(text)) for text, _ in lines]) if lines else []
        start = 0
        for verdict, run in groupby(Verdict(v.kind, v.agent, v.model) for _, v in lines):
            end = start + len(list(run))
            yield Run(verdict, range(start + 1, end + 1), Markup("\n".join(marked[start:end])))
            start = end
