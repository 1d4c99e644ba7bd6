"""Works out where each line of a commit's files began, given where its parents' lines did."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from agent_git.git.diff import DiffHunk, FileDiff
from agent_git.lineage.carry import Place, carried
from agent_git.lineage.ledger import UNTRACKED, Ledger, origin_of, version_id
from agent_git.store.nodes import Node
from agent_git.store.versions import LineChanges, Origins, Version
from agent_git.text.keys import keys, pack_signature, signature
from agent_git.text.ranges import spans

_ADDED = 1  # stands for an added line, until its origin is known

Comparison = tuple[Node | None, Sequence[FileDiff]]  # an earlier commit, and a diff from it


class Derived(NamedTuple):
    version: Version
    origins: Origins


def _added_lines(file: FileDiff) -> Iterator[tuple[int, bytes]]:
    for hunk in file.hunks:
        yield from enumerate(hunk.added, hunk.new_start)


class _Parent:
    """One parent's origins, and where its lines have gone. Files are numbered as in its diff."""

    def __init__(self, ledger: Ledger, node: Node | None, files: Sequence[FileDiff]) -> None:
        self._ledger, self.node, self.files = ledger, node, files
        self.old = [self._old_origins(node, file) for file in files]
        self.number = {file.path: number for number, file in enumerate(files)}

    def _old_origins(self, node: Node | None, file: FileDiff) -> Origins:
        """Return a file's origins before the change, for as many lines as the diff refers to."""
        is_followed = file.old_path and not file.binary
        old = self._ledger.origins(node, file.old_path or "") if is_followed else array("q")
        needed = file.hunks[-1].old_start + len(file.hunks[-1].removed) if file.hunks else 0
        return old + array("q", [UNTRACKED]) * (needed - len(old))

    @cached_property
    def carried(self) -> dict[Place, list[Place]]:
        """This is worked out on demand, since a clean merge never needs it."""
        return carried([file.hunks for file in self.files])

    def restore(self, reverted: Comparison) -> None:
        """Have a revert's added lines continue those that the reverted commit removed."""
        before_reverted, files = reverted
        for file in files:
            number = self.number.get(file.old_path, self.number.get(file.path))
            if not file.old_path or number is None:
                continue
            removed = [line for h in file.hunks for line in enumerate(h.removed, h.old_start)]
            added = list(_added_lines(self.files[number]))
            as_one_hunk = DiffHunk(0, 0, [text for _, text in removed], [text for _, text in added])
            # The file as it was before the reverted commit gets a number after the diff's own.
            self.old.append(self._old_origins(before_reverted, file))
            for (_, j), sources in carried([[as_one_hunk]]).items():
                places = [(len(self.old) - 1, removed[i][0]) for _, i in sources]
                self.carried.setdefault((number, added[j][0]), places)

    def kept(self, number: int) -> Origins:
        """Return a file's origins after the change, with `_ADDED` for each added line."""
        old, new, at = self.old[number], array("q"), 0
        for hunk in self.files[number].hunks:
            new += old[at : hunk.old_start] + array("q", [_ADDED]) * len(hunk.added)
            at = hunk.old_start + len(hunk.removed)
        return new + old[at:]

    def continued(self, number: int, line: int) -> list[int]:
        """Return the origins of the removed lines that an added line carries on."""
        return [self.old[file][at] for file, at in self.carried.get((number, line), ())]

    def removed(self, number: int) -> Iterator[tuple[int, int]]:
        """Yield each removed line of a file with its origin."""
        for hunk in self.files[number].hunks:
            end = hunk.old_start + len(hunk.removed)
            yield from enumerate(self.old[number][hunk.old_start : end], hunk.old_start)


class _Deriver:
    def __init__(
        self, ledger: Ledger, parents: Sequence[Comparison], reverted: Comparison | None
    ) -> None:
        self._ledger, self._expand = ledger, ledger.joined.expand
        (first, files), *others = parents
        self._first = _Parent(ledger, first, files)
        if reverted:
            self._first.restore(reverted)
        changed = {file.path for file in files}
        self._others = [
            _Parent(ledger, other, [file for file in diff if file.path in changed])
            for other, diff in others
        ]

    def _file_origins(self, number: int, version: int) -> tuple[Origins, list[int]]:
        """Return a file's origins, and which of its lines are new."""
        first, file = self._first, self._first.files[number]
        if not file.path:
            return array("q"), []
        for other in self._others:
            if file.path not in other.number:  # as blame does, take an identical file whole
                return self._ledger.origins(other.node, file.path), []
        origins, new = first.kept(number), []
        others = [(other, other.number[file.path]) for other in self._others]
        kept_by_others = [other.kept(its_number) for other, its_number in others]
        for line, _ in _added_lines(file):
            earlier = []
            if others or (number, line) in first.carried:
                kept = (each[line] if line < len(each) else UNTRACKED for each in kept_by_others)
                earlier = [origin for origin in kept if origin != _ADDED][:1]
                for parent, its_number in ((first, number), *others):
                    earlier = earlier or parent.continued(its_number, line)
            own = origin_of(version, line)
            origins[line] = self._ledger.joined.join(earlier, own) if earlier else own
            if not earlier:
                new.append(line)
        return origins, new

    def _take_lost(self, number: int, gone: set[int]) -> list[tuple[int, int]]:
        """Take a file's share out of `gone`, so that a wrapped line is lost once."""
        if not gone:
            return []
        first, lost = self._first, []
        # In a merge, a file taken whole can differ outside the hunks.
        lines = enumerate(first.old[number]) if self._others else first.removed(number)
        for line, origin in lines:
            if origin >= 0 and origin not in gone:
                continue
            for member in self._expand([origin]):
                if member in gone:
                    gone.remove(member)
                    lost.append((line, member))
        return lost

    def _carried_lines(self, number: int) -> list[tuple[int, str, int]]:
        first, found = self._first, list[tuple[int, str, int]]()
        if self._others or not first.carried:
            return found
        for line, _ in _added_lines(first.files[number]):
            for file, old_line in first.carried.get((number, line), ())[:1]:
                if file < len(first.files):  # a restored line is not in the parent
                    found.append((line, first.files[file].old_path or "", old_line))
        return found

    def derive(self, node: int, first_id: int) -> list[Derived]:
        first, expand = self._first, self._expand
        numbers = range(len(first.files))
        results = [self._file_origins(number, first_id + number) for number in numbers]
        # A merge or a revert can bring in lines that the first parent lacks, and that are not new.
        can_bring_lines = bool(self._others) or len(first.old) > len(first.files)
        present = {UNTRACKED}
        if can_bring_lines:
            present.update(*(expand(first.old[number]) for number in numbers))
        if self._others:
            gone = present - {UNTRACKED}
        else:
            removed = [origin for number in numbers for _, origin in first.removed(number)]
            gone = set(expand(removed)) - {UNTRACKED}
        held = [expand(origins) for origins, _ in results] if gone or can_bring_lines else []
        gone.difference_update(*held)  # a line that was moved or wrapped may live on
        derived = []
        for number, (origins, new) in enumerate(results):
            file = first.files[number]
            arrived = sorted(set(held[number]) - present) if can_bring_lines else []
            present.update(arrived)
            changes = LineChanges(
                hunks=[
                    (h.old_start, len(h.removed), h.new_start, len(h.added)) for h in file.hunks
                ],
                new=spans(new),
                carried=self._carried_lines(number),
                arrived=[origin for origin in arrived if version_id(origin) < first_id],
                lost=self._take_lost(number, gone) if gone else [],
            )
            # A merge that has no new line in a file only repeats what its parents added.
            own_hunks = file.hunks if new or not self._others else []
            added = keys([line for hunk in own_hunks for line in hunk.added])
            version = Version(
                id=first_id + number,
                node=node,
                path=file.path or file.old_path or "",
                old_path=file.old_path,
                old_blob=file.old_blob,
                blob=file.blob,
                new_count=len(new),
                signature=pack_signature(signature(added)),
                packed_changes=changes.packed(),
            )
            derived.append(Derived(version, origins))
        return derived


def derive(
    ledger: Ledger, node: int, parents: Sequence[Comparison], reverted: Comparison | None = None
) -> list[Derived]:
    """Work out a version of each file that a commit, or the working tree, changes. Store nothing.

    `reverted` is the diff of the commit that this one reverts, from that commit's parent.
    """
    return _Deriver(ledger, parents, reverted).derive(node, ledger.index.versions.next_id())
