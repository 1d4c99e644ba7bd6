"""A file's agent history as a companion page, or as comments at the file's end."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.git.repo import Commit
from agent_git.model import UserError, Verdict
from agent_git.results import Counts, described, iso
from agent_git.text.lines import split_lines
from agent_git.text.ranges import Range
from agent_git.text.words import line_ranges, markdown_literal, plural, share

SUFFIX = ".agent.md"
SIGNATURE = "<!-- Written by git agent annotate, which will overwrite any change. -->"
_FIRST, _LAST = "Agent history (written by git agent annotate)", "End of agent history"
_COMMENTS = {
    "# {}": ".py .pyi .rb .sh .bash .zsh .fish .pl .pm .r .jl .ex .exs .nix .tf .toml .yaml .yml"
    " .ps1 .cmake .mk .bzl .graphql makefile dockerfile gemfile rakefile cmakelists.txt",
    "// {}": ".c .h .cc .cpp .cxx .hpp .cs .go .rs .java .kt .kts .scala .swift .dart .js .jsx"
    " .mjs .cjs .ts .tsx .mts .cts .php .proto .zig .groovy .gradle .scss .less .jsonc",
    "-- {}": ".sql .lua .hs .elm",
    ";; {}": ".el .clj .cljs .lisp .scm",
    "% {}": ".tex .erl",
    "/* {} */": ".css",
    "<!-- {} -->": ".html .htm .xml .svg .md .vue .svelte",
}
_INTERPRETERS = rb"#!.*\b((ba|z|da|k)?sh|python[\d.]*|ruby|perl)\b"
# After these, what looks like a comment is data or output.
_DATA_FOLLOWS = rb"(?m)^__(END|DATA)__\s*$"


class Contribution(NamedTuple):
    """The lines that a file still has from one commit and conversation."""

    commit: Commit | None
    verdict: Verdict
    ranges: list[Range]


class FileHistory(NamedTuple):
    counts: Counts
    contributions: list[Contribution]  # oldest first


def _totals(history: FileHistory) -> str:
    total, kinds = history.counts.total, history.counts.by_kind()
    parts = [f"{count} {kind} ({share(count, total)})" for kind, count in kinds.items() if count]
    return ", ".join([plural(total, "line"), *parts])


def _when_and_kind(each: Contribution) -> list[str]:
    if not each.commit:
        return ["-", "uncommitted", each.verdict.kind]
    date, _, _ = (iso(each.commit.authored) or "").partition("T")
    return [date, each.commit.id[:8], each.verdict.kind]


def _names(each: Contribution) -> list[str]:
    author = described(each.verdict)
    return [name or "" for name in (author["agent"], author["model"], author["conversation"])]


def _lines(each: Contribution) -> str:
    return ", ".join(line_ranges(each.ranges))


def _page(path: str, history: FileHistory) -> Iterator[str]:
    yield from (
        SIGNATURE,
        f"# Agent history of {markdown_literal(path)}",
        "",
        f"{_totals(history)}.",
    )
    if history.contributions:
        yield ""
        yield "| Date | Commit | Kind | Agent | Model | Conversation | Lines | Subject |"
        yield "|---" * 8 + "|"
    for each in history.contributions:
        subject = (
            markdown_literal(each.commit.subject) if each.commit and each.commit.subject else ""
        )
        cells = [*_when_and_kind(each), *map(markdown_literal, _names(each)), _lines(each), subject]
        yield f"| {' | '.join(cells)} |"


def companion(path: str, history: FileHistory) -> bytes:
    return "".join(f"{line}\n" for line in _page(path, history)).encode(errors="replace")


def comment_style(path: str, content: bytes) -> str:
    name = os.path.basename(path).lower()
    names = {name, os.path.splitext(name)[1]}
    style = next((s for s, known in _COMMENTS.items() if names & set(known.split())), None)
    if not style and "." not in name and re.match(_INTERPRETERS, content):
        style = "# {}"
    is_outside_php = ".php" in names and content.rfind(b"<?") <= content.rfind(b"?>")
    if not style or is_outside_php or re.search(_DATA_FOLLOWS, content):
        raise UserError(f"no safe way to add comments to {path} is known; leave out --comments")
    return style


def old_block(path: str, content: bytes, style: str) -> range:
    """Find the lines that an earlier run added."""
    lines = [line.rstrip() for line in split_lines(content)]
    first, last = (style.format(text).encode() for text in (_FIRST, _LAST))
    if first not in lines:
        return range(0)
    start = lines.index(first)
    end = lines.index(last, start) + 1 if last in lines[start:] else start
    opener = style.split()[0].encode()
    if end == start or not all(line.startswith(opener) for line in lines[start:end]):
        raise UserError(f"the agent history in {path} has been edited; delete it and run again")
    has_blank_line_before = start > 0 and not lines[start - 1]
    return range(start - 1 if has_blank_line_before else start, end)


def _inert(text: str) -> str:
    """Leave nothing that could end a comment, or be read as a directive or a modeline."""
    return re.sub(r"[^A-Za-z0-9 .,/@%()_-]|(?<=-)-", "_", text)


def commented(content: bytes, old: Sequence[int], style: str, history: FileHistory) -> bytes:
    """Put the comments last. There they move no line, neither a shebang nor one that they cite."""
    kept = b"\n".join(line for n, line in enumerate(content.split(b"\n")) if n not in old)
    if not history.contributions:
        return kept
    ending = b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") else b"\n"
    rows = [_FIRST, _totals(history)]
    for each in history.contributions:
        rows.append(f"{' '.join([*_when_and_kind(each), *_names(each)])}, lines {_lines(each)}")
    block = [b"", *(style.format(_inert(row)).encode() for row in (*rows, _LAST)), b""]
    return kept + (b"" if kept.endswith(b"\n") else ending) + ending.join(block)
