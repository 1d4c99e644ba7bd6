"""Weighs the kinds of evidence about one line against each other."""

from typing import NamedTuple

from agent_git.attribution.target import Found
from agent_git.model import HUMAN, UNKNOWN, Verdict


class Testimony(NamedTuple):
    replaced: Found | None  # notes of the commits that this one replaces
    logs: Found | None
    positions: Verdict | None  # sidecars, and other tools' notes
    similar: Found | None  # notes of other commits that hold the same text
    bot: Verdict | None
    scripted: bool  # an agent's shell command named the file
    doubtful: bool  # an agent's command may have written it, unnamed


def _exact(found: Found | None) -> Verdict | None:
    return found.verdict if found and not found.altered else None


def _retyped(said: Testimony) -> bool:
    """Say whether an edit was committed before, and a note since then speaks of the same text."""
    if not said.logs or not said.similar:
        return False
    edit = said.logs.source
    return edit.committed and said.similar.source.time >= edit.time // 1


def decide(said: Testimony) -> Verdict | None:
    """Return None where no evidence speaks of the line."""
    replaced, similar = _exact(said.replaced), _exact(said.similar)
    stated_human = said.positions if said.positions and said.positions.kind == "human" else None
    if similar == HUMAN and _retyped(said):
        stated_human = HUMAN
    # Text that is only like an agent's was changed by a person, unless a command may have done it.
    alike = (found.verdict for found in (said.logs, said.replaced, said.similar) if found)
    # The commit that this one replaces may have had a correction of the same text taken back.
    if replaced and similar and similar.corrected:
        similar = None
    ranked = (
        *(verdict for verdict in (replaced, similar) if verdict and verdict.corrected),
        *(replaced, stated_human, _exact(said.logs), said.positions, similar, said.bot),
        None if said.scripted or replaced or similar else next(alike, None),
    )
    for verdict in ranked:
        if verdict and (verdict.kind != "unknown" or verdict.corrected):
            return verdict
    return UNKNOWN if any(ranked) or said.scripted or said.doubtful else None


def revise(noted: Verdict | None, new: Verdict | None, stated_human: bool) -> Verdict | None:
    """New evidence may change a noted verdict. Missing evidence, such as a deleted log, may not."""
    if not noted or not new or noted.corrected:
        return noted or new
    if new.corrected or stated_human or not noted.by_agent:
        return new
    stronger = new.kind == "ai" and (noted.kind == "mixed" or (new.model and not noted.model))
    return new if stronger else noted
