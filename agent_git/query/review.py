"""What a reviewer sees of a range: its net diff, and who wrote the lines that are left."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.git import diff, partial
from agent_git.git.paths import left_out
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.origins import UNTRACKED
from agent_git.model import UserError, Verdict
from agent_git.project import Authorship, Project


class Branch(NamedTuple):
    base: str | None  # the merge base; None for all of history
    tip: Commit
    commits: list[str]


class ReviewedFile(NamedTuple):
    path: str
    lines: dict[int, Verdict]


class Review(NamedTuple):
    branch: Branch
    files: list[ReviewedFile]
    carried: int  # added by the diff, but written before the range
    left_out: int  # files

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(verdict for file in self.files for verdict in file.lines.values())


def usual_range(repo: GitRepo) -> str:
    """What HEAD would bring to the branch that it is likely to be merged into."""
    target = os.environ.get("GITHUB_BASE_REF")
    names = [f"origin/{target}"] if target else []
    names += ["origin/HEAD", "origin/main", "origin/master", "main", "master", "@{upstream}"]
    base = next(filter(None, map(repo.commit, names)), None)
    ahead = base and repo.rev_list(f"{base.id}..HEAD", options=("-n1",))
    return f"{base.id}..HEAD" if base and ahead else "HEAD"


def branch(repo: GitRepo, revisions: Sequence[str]) -> Branch:
    """Read a range as a pull request does, to which A...B and A..B are the same."""
    words = [word.replace("...", "..") for word in revisions or [usual_range(repo)]]
    commits = repo.rev_list(*words)
    ends = repo.lines("rev-parse", "--revs-only", *words, "--")
    tips = {repo.resolve(end).id for end in ends if not end.startswith(("^", "-"))}
    if len(tips) != 1:
        raise UserError("a Markdown report needs a range with one tip, such as main..HEAD")
    tip, excluded = repo.resolve(tips.pop()), [end[1:] for end in ends if end.startswith("^")]
    bases = repo.lines("merge-base", tip.id, *excluded, check=False) if excluded else []
    return Branch(bases[0] if bases else None, tip, commits)


def _added(project: Project, branch: Branch) -> Iterator[tuple[str, dict[int, int]]]:
    """Yield each file, with the origin of each line that the net diff adds."""
    repo, node = project.repo, project.graph.find(branch.tip.id)
    if not branch.base:
        names = repo.run("ls-tree", "-rz", "--full-tree", "--name-only", branch.tip.id)
        for path in os.fsdecode(names).split("\0")[:-1]:
            yield path, dict(enumerate(project.ledger.origins(node, path)))
        return
    pair = branch.tip.id, branch.base
    if repo.is_partial and partial.prepare_diffs(repo, [pair]):
        repo.has_missed_objects = True
        return
    (files,) = diff.between(repo, [pair])
    for file in files:
        lines = [h.new_start + offset for h in file.hunks for offset in range(len(h.added))]
        if file.path and lines:
            origins = project.ledger.origins(node, file.path)
            yield file.path, {n: origins[n] if n < len(origins) else UNTRACKED for n in lines}


def review(project: Project, branch: Branch) -> Review:
    """Catch up with the branch's commits first."""
    added = {path: lines for path, lines in _added(project, branch) if lines}
    ignored = left_out(project.repo, added)
    authorship, inside = Authorship(project), set(branch.commits)
    authorship.prepare(o for path in added.keys() - ignored for o in added[path].values())

    def is_new(origin: int) -> bool:
        members = filter(None, project.ledger.joined.expand([origin]))
        return any(project.graph[authorship.version(m).node].commit in inside for m in members)

    files, carried = [], 0
    for path in sorted(added.keys() - ignored):
        lines = {n: authorship.verdict(o) for n, o in added[path].items() if is_new(o)}
        carried += len(added[path]) - len(lines)
        files += [ReviewedFile(path, lines)] if lines else []
    return Review(branch, files, carried, len(ignored))
