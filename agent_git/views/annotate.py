"""A file's agent history as a companion page, or as comments at the file's end."""

import os
import re
from collections.abc import Iterator, Sequence

from agent_git.model import KINDS, UserError
from agent_git.query.annotate import Contribution, FileHistory
from agent_git.text.lines import split_lines
from agent_git.text.words import plural
from agent_git.views.markdown import literal
from agent_git.views.table import extents, iso
from agent_git.views.terminal import described, share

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


def _totals(history: FileHistory) -> str:
    total, counts = history.kinds.total(), history.kinds
    parts = [f"{counts[k]} {k} ({share(counts[k], total)})" for k in KINDS if counts[k]]
    return ", ".join([plural(total, "line"), *parts])


def _cells(each: Contribution) -> list[str]:
    commit = each.commit
    made = [(iso(commit.authored) or "")[:10], commit.id[:8]] if commit else ["-", "uncommitted"]
    lines = ", ".join(extents(each.extents))
    return [*made, *(value or "" for value in described(each.verdict).values()), lines]


def _page(path: str, history: FileHistory) -> Iterator[str]:
    yield from (SIGNATURE, f"# Agent history of {literal(path)}", "", f"{_totals(history)}.")
    if history.contributions:
        yield ""
        yield "| Date | Commit | Kind | Agent | Model | Conversation | Lines | Subject |"
        yield "|---" * 8 + "|"
    for each in history.contributions:
        cells = _cells(each)
        cells[3:6] = map(literal, cells[3:6])
        subject = each.commit.subject if each.commit else ""
        yield f"| {' | '.join(cells)} | {literal(subject) if subject else ''} |"


def companion(path: str, history: FileHistory) -> bytes:
    return "".join(f"{line}\n" for line in _page(path, history)).encode(errors="replace")


def comment_style(path: str, content: bytes) -> str:
    name = os.path.basename(path).lower()
    names = {name, os.path.splitext(name)[1]}
    style = next((s for s, known in _COMMENTS.items() if names & set(known.split())), None)
    if not style and "." not in name and re.match(_INTERPRETERS, content):
        style = "# {}"
    outside_php = ".php" in names and content.rfind(b"<?") <= content.rfind(b"?>")
    if not style or outside_php or re.search(_DATA_FOLLOWS, content):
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
    return range(start - (start > 0 and not lines[start - 1]), end)


def _inert(text: str) -> str:
    """Leave nothing that could end a comment, or be read as a directive or a modeline."""
    return re.sub(r"[^A-Za-z0-9 .,/@%()_-]|(?<=-)-", "_", text)


def commented(content: bytes, old: Sequence[int], style: str, history: FileHistory) -> bytes:
    """Comments go last, where they move no line: no shebang, prologue or line that they cite."""
    kept = b"\n".join(line for n, line in enumerate(content.split(b"\n")) if n not in old)
    if not history.contributions:
        return kept
    ending = b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") else b"\n"
    rows = [_FIRST, _totals(history)]
    for *who, lines in map(_cells, history.contributions):
        rows.append(f"{' '.join(who)}, lines {lines}")
    block = [b"", *(style.format(_inert(row)).encode() for row in (*rows, _LAST)), b""]
    return kept + (b"" if kept.endswith(b"\n") else ending) + ending.join(block)
