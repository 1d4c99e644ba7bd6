"""Weighs the kinds of evidence about one line against each other."""

from collections.abc import Iterator

from agent_git.attribution.committed_file import Claim
from agent_git.model import HUMAN, UNKNOWN, Rule, Struct, Verdict


class LineEvidence(Struct):
    """What each kind of evidence says of one line."""

    replaced: Claim | None  # the notes of the commits that this one replaces
    logs: Claim | None
    sidecar: Verdict | None  # or another tool's note
    similar: Claim | None  # the notes of other commits that hold the same text
    bot: Verdict | None  # the commit's author
    is_named_by_command: bool  # an agent's shell command named the file
    is_doubted: bool  # an agent may have written the file in some other way that no log shows


Decision = tuple[Verdict, Rule]


def _exact(claim: Claim | None) -> Verdict | None:
    return claim.verdict if claim and claim.is_exact else None


def _is_retyped(said: LineEvidence) -> bool:
    """Say whether the edit was committed before, and a later commit has the text as a person's."""
    if not said.logs or not said.similar or _exact(said.similar) != HUMAN:
        return False
    edit = said.logs.evidence
    return edit.is_committed and said.similar.evidence.time >= int(edit.time)


def _strongest_first(said: LineEvidence) -> Iterator[tuple[Verdict | None, Rule]]:
    replaced, similar = _exact(said.replaced), _exact(said.similar)
    # The commit that this one replaces may have had a correction of the same text taken back.
    if replaced and similar and similar.corrected:
        similar = None
    for verdict in (replaced, similar):
        if verdict and verdict.corrected:
            yield verdict, "correction"
    yield replaced, "replaced commit"
    if _is_retyped(said):
        yield HUMAN, "retyped"
    if said.sidecar and said.sidecar.kind == "human":
        yield said.sidecar, "sidecar"
    if said.logs:
        yield _exact(said.logs), said.logs.rule
    yield said.sidecar, "sidecar"
    yield similar, "similar commit"
    yield said.bot, "bot author"
    # Text that is only like an agent's was changed by a person, unless a command may have done it.
    if not (said.is_named_by_command or replaced or similar):
        alike = said.logs or said.replaced or said.similar
        yield alike.verdict if alike else None, "altered"


def decide(said: LineEvidence) -> Decision | None:
    """Return None where no evidence speaks of the line."""
    doubt: Decision | None = None
    for verdict, rule in _strongest_first(said):
        if verdict and (verdict.kind != "unknown" or verdict.corrected):
            return verdict, rule
        if verdict and not doubt:
            doubt = UNKNOWN, rule
    if said.is_named_by_command or said.is_doubted:
        return UNKNOWN, "shell command"
    return doubt


def overrules(new: Verdict, noted: Verdict, said: LineEvidence) -> bool:
    """New evidence may change a noted verdict. Missing evidence, such as a deleted log, may not."""
    if noted.corrected:
        return False
    if new.corrected or not noted.by_agent or new == said.sidecar == HUMAN:
        return True
    names_the_model = bool(new.model and not noted.model)
    return new.kind == "ai" and (noted.kind == "mixed" or names_the_model)
