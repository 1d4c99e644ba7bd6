"""Works out where each line of a commit's files began, given where its parents' lines did.

An origin is one integer: a file version's id and a line of that version. A line that a formatter
made by joining several has a negative origin, which stands for the list of theirs.
"""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from agent_git.git.diff import DiffHunk, FileDiff
from agent_git.lineage.carry import Place, carried
from agent_git.text.keys import keys, signature
from agent_git.text.ranges import spans

if TYPE_CHECKING:
    Origins = array[int]
else:  # before Python 3.12 that fails, and a quoted type costs 2 ms to compile
    Origins = array
LINE_BITS = 26
UNTRACKED = 0  # older than the history that we follow; so is any line past the end of an array
_NEW = 1


def split(origin: int) -> tuple[int, int]:
    return divmod(origin, 1 << LINE_BITS)


class Parent(NamedTuple):
    """A commit to compare with."""

    diff: Sequence[FileDiff]
    origins: Callable[[str], Origins]


class Detail(NamedTuple):
    """What one commit did to one file, against its first parent."""

    hunks: list[tuple[int, int, int, int]]  # old start and length, new start and length
    new: list[tuple[int, int]]  # start and end of the lines that begin here
    carried: list[tuple[int, str, int]]  # line, and the path and line that it continues
    arrived: list[int]  # origins that a merge or a revert brought in
    lost: list[tuple[int, int]]  # old line and its origin

    @property
    def new_lines(self) -> list[int]:
        return [line for start, end in self.new for line in range(start, end)]


class Change(NamedTuple):
    id: int
    diff: FileDiff
    origins: Origins
    detail: Detail
    signature: set[int]


def _padded(parent: Parent, file: FileDiff) -> Origins:
    old = parent.origins(file.old_path) if file.old_path and not file.binary else array("q")
    needed = file.hunks[-1].old_start + len(file.hunks[-1].removed) if file.hunks else 0
    return old + array("q", [UNTRACKED]) * (needed - len(old))


def _added(file: FileDiff) -> Iterator[tuple[int, bytes]]:
    for hunk in file.hunks:
        yield from enumerate(hunk.added, hunk.new_start)


class _Mapping:
    """One parent's origins, moved to where their lines are now."""

    def __init__(self, parent: Parent, undone: Parent | None = None) -> None:
        self.files = list(parent.diff)
        self.old = [_padded(parent, file) for file in self.files]
        self.number = {file.path: number for number, file in enumerate(self.files)}
        if undone:
            self._restore(undone)

    @cached_property
    def carried(self) -> dict[Place, list[Place]]:
        """A clean merge never asks for these."""
        return carried([file.hunks for file in self.files])

    def _restore(self, undone: Parent) -> None:
        """A revert's added lines continue those that the reverted commit removed."""
        for file in undone.diff:
            number = self.number.get(file.old_path, self.number.get(file.path))
            if file.old_path and number is not None:
                left = [line for h in file.hunks for line in enumerate(h.removed, h.old_start)]
                right = list(_added(self.files[number]))
                whole = DiffHunk(0, 0, [text for _, text in left], [text for _, text in right])
                self.old.append(_padded(undone, file))
                for (_, j), sources in carried([[whole]]).items():
                    places = [(len(self.old) - 1, left[i][0]) for _, i in sources]
                    self.carried.setdefault((number, right[j][0]), places)

    def unchanged(self, number: int) -> Origins:
        old, new, at = self.old[number], array("q"), 0
        for hunk in self.files[number].hunks:
            new += old[at : hunk.old_start] + array("q", [_NEW]) * len(hunk.added)
            at = hunk.old_start + len(hunk.removed)
        return new + old[at:]

    def continued(self, number: int, line: int) -> list[int]:
        return [self.old[file][at] for file, at in self.carried.get((number, line), ())]

    def removed(self, number: int) -> Iterator[tuple[int, int]]:
        for hunk in self.files[number].hunks:
            end = hunk.old_start + len(hunk.removed)
            yield from enumerate(self.old[number][hunk.old_start : end], hunk.old_start)


class Deriver:
    """Derives one commit. `joined` gains any new lists of origins."""

    def __init__(self, parents: Sequence[Parent], undone: Parent | None, joined: "Joined") -> None:
        self._parents, self._joined = parents, joined
        self._first = _Mapping(parents[0], undone)
        wanted = {file.path for file in parents[0].diff}
        self._others = [
            _Mapping(parent._replace(diff=[file for file in parent.diff if file.path in wanted]))
            for parent in parents[1:]
        ]

    def _file(self, number: int, version: int) -> tuple[Origins, list[int]]:
        """Return a file's origins, and which of its lines are new."""
        file = self._first.files[number]
        if not file.path:
            return array("q"), []
        for parent, other in zip(self._parents[1:], self._others, strict=True):
            if file.path not in other.number:  # as blame does, take an identical file whole
                return parent.origins(file.path), []
        origins, new = self._first.unchanged(number), []
        others = [(other, other.number[file.path]) for other in self._others]
        held = [other.unchanged(n) for other, n in others]
        mappings = (self._first, number), *others
        for line, _ in _added(file):
            origin = version << LINE_BITS | line
            found = []
            if others or (number, line) in self._first.carried:
                kept = (h[line] if line < len(h) else UNTRACKED for h in held)
                found = [origin for origin in kept if origin != _NEW][:1]
                for mapping, n in mappings:
                    found = found or mapping.continued(n, line)
            if not found:
                new.append(line)
            origins[line] = self._joined.of(found, -origin) if found else origin
        return origins, new

    def _lost(self, number: int, gone: set[int]) -> list[tuple[int, int]]:
        """Take a file's share out of `gone`, so that a wrapped line is lost once."""
        first, expand, lost = self._first, self._joined.expand, []
        # In a merge, a file taken whole can differ outside the hunks.
        lines = enumerate(first.old[number]) if self._others else first.removed(number)
        for line, origin in [pair for pair in lines if pair[1] < 0 or pair[1] in gone]:
            for member in expand([origin]) if origin < 0 else (origin,):
                if member in gone:
                    gone.remove(member)
                    lost.append((line, member))
        return lost

    def changes(self, first_id: int) -> list[Change]:
        first, expand = self._first, self._joined.expand
        results = [self._file(n, first_id + n) for n in range(len(first.files))]
        brings = bool(self._others) or len(first.old) > len(first.files)
        seen = {UNTRACKED}
        if brings:
            seen.update(*map(expand, first.old[: len(first.files)]))
        removed = (origin for n in range(len(results)) for _, origin in first.removed(n))
        gone = (seen if self._others else set(expand(list(removed)))) - {UNTRACKED}
        members = [expand(origins) for origins, _ in results] if gone or brings else []
        gone.difference_update(*members)  # a line that was moved or wrapped may live on
        changes = []
        for number, version in enumerate(range(first_id, first_id + len(results))):
            file, (origins, new) = first.files[number], results[number]
            lost = self._lost(number, gone) if gone else []
            arrived = sorted(set(members[number]) - seen) if brings else []
            seen.update(arrived)
            detail = Detail(
                [(h.old_start, len(h.removed), h.new_start, len(h.added)) for h in file.hunks],
                spans(new),
                self._carried_lines(number),
                [origin for origin in arrived if split(origin)[0] < first_id],
                lost,
            )
            own = file.hunks if new or not self._others else ()
            text = [line for hunk in own for line in hunk.added]
            changes.append(Change(version, file, origins, detail, signature(keys(text))))
        return changes

    def _carried_lines(self, number: int) -> list[tuple[int, str, int]]:
        first = self._first
        if self._others or not first.carried:
            return []
        sources = (
            (line, first.carried.get((number, line))) for line, _ in _added(first.files[number])
        )
        return [
            (line, first.files[found[0][0]].old_path or "", found[0][1])
            for line, found in sources
            if found and found[0][0] < len(first.files)
        ]


class Joined:
    """The origins behind each joined line."""

    def __init__(self, load: Callable[[int], list[int]]) -> None:
        self._load = load
        self._known: dict[int, list[int]] = {}
        self.unsaved: dict[int, list[int]] = {}

    def of(self, origins: list[int], name: int) -> int:
        """Return one origin for a line that continues `origins`; `name` is free to use."""
        if len(set(origins)) == 1:
            return origins[0]
        self._known[name] = self.unsaved[name] = list(dict.fromkeys(self.expand(origins)))
        return name

    def expand(self, origins: Sequence[int]) -> Sequence[int]:
        if min(origins, default=0) >= 0:
            return origins
        for origin in origins:
            if origin < 0 and origin not in self._known:
                self._known[origin] = self._load(origin)
        return [member for origin in origins for member in self._known.get(origin, (origin,))]
