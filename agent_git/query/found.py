"""What recording found in some commits, in brief."""

from collections import Counter
from collections.abc import Sequence

from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.results import Counts, Result


class Found(Result):
    added: Counts
    agents: dict[str | None, list[str]]  # of the `ai` lines, each with its models; most lines first
    are_users_own: bool  # all `human` lines are in the user's commits


def found(project: Project, commits: Sequence[str]) -> Found:
    lines, people = Counter[Verdict](), set[str]()
    for commit in counted(project, commits):
        for _, verdict, count in commit.lines:
            lines[verdict] += count
            if verdict.kind == "human":
                people.add(commit.node.email.lower())
    agents: dict[str | None, list[str]] = {}
    for verdict, _ in lines.most_common():
        if verdict.kind == "ai":
            models = agents.setdefault(verdict.agent, [])
            if verdict.model and verdict.model not in models:
                models.append(verdict.model)
    user = (project.repo.setting("user.email") or "").lower()
    return Found(added=Counts.of(lines), agents=agents, are_users_own=people == {user})


def newly_skipped(project: Project, again: bool = False) -> int:
    """Count the records that could not be read, if there are more than at the last telling."""
    state, count = project.index.state, project.index.logs.count_skips()
    is_news = again or count > state.skips_told
    state.skips_told = count
    return count if is_news else 0
