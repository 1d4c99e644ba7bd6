"""Why a line has its verdict: the rule, the edit that wrote it, and the prompt that led to that."""

from typing import NamedTuple

from agent_git.authorship import Place
from agent_git.findings import Message, logged_id
from agent_git.git.repo import Commit
from agent_git.model import Rule, UserError, Verdict
from agent_git.project import Project
from agent_git.query.blamed_file import BlamedFile, File
from agent_git.query.find_edit import SoughtLine, find_edit
from agent_git.query.transcripts import Key, Transcripts
from agent_git.record.circumstances import Inquiry, Request
from agent_git.record.commit_to_examine import ROUNDING, CommitToExamine
from agent_git.record.examine import examine
from agent_git.results import Answer, Attributed, Result, described, iso
from agent_git.text.keys import text_keys
from agent_git.text.lines import shown


class Origin(Result):
    """Where a line began, which a move or a reformat does not change."""

    commit: str
    path: str
    line: int


class WritingEdit(Result):
    tool_use_id: str
    path: str
    time: str | None


class WhyDetails(NamedTuple):
    commit: Commit | None  # where the line began
    has_log: bool
    prompt_time: str | None


class Why(Answer, Attributed):
    path: str
    line: int
    commit: str | None
    text: str
    rule: Rule | None
    url: str | None
    origin: Origin | None
    edit: WritingEdit | None
    prompt: str | None
    details: WhyDetails


def _rule_on_examining_again(project: Project, verdict: Verdict, began: Place) -> Rule | None:
    """Notes hold no rules, so the commit is examined again. Nothing is stored."""
    node, note = project.graph.find(began.commit), project.notes[began.commit]
    if not node or node.is_base or project.is_behind:
        return None
    # The note may be from `backfill --all-authors`, so the logs count whoever the author is.
    inquiry = Inquiry(project, Request(commits=[node.commit], all_authors=True), just_made=())
    inquiry.prepare([node])
    if not (circumstances := inquiry.circumstances(node)):
        return None
    outcome = examine(
        CommitToExamine(project, node, project.index.versions.of(node), circumstances), note
    )
    is_same = outcome.lines.get(began.path, {}).get(began.line) == verdict
    return outcome.rules[began.path][began.line] if is_same else None


def _rule(project: Project, verdict: Verdict, began: Place) -> Rule | None:
    if verdict.corrected:
        return "correction"
    if not project.notes[began.commit]:
        return None
    return _rule_on_examining_again(project, verdict, began) or "note"


def _sought(
    project: Project, file: File, number: int, verdict: Verdict, began: Place | None
) -> SoughtLine:
    if not began:
        return SoughtLine(file.path, text_keys(file.uncommitted_content()), number, verdict, None)
    keys = text_keys(project.repo.blob(f"{began.commit}:{began.path}"))
    return SoughtLine(began.path, keys, began.line, verdict, project.graph.find(began.commit))


def _edit_and_prompt(
    project: Project, transcripts: Transcripts, key: Key, line: SoughtLine, commit: Commit | None
) -> tuple[WritingEdit | None, Message | None]:
    until = commit.committed + ROUNDING if commit else float("inf")
    edit = find_edit(project.index, line, key, until)
    if not edit:
        return None, transcripts.only_prompt(key, until)
    found = WritingEdit(tool_use_id=logged_id(edit.call.id), path=edit.path, time=iso(edit.time))
    return found, transcripts.prompt(key, edit.call.id, edit.time)


def why(
    project: Project, path: str, number: int, revision: str | None, contents: bytes | None
) -> Why:
    if number < 1:
        raise UserError("lines are counted from 1")
    file = File(project.repo, path, revision, contents)
    blamed = BlamedFile(project, file, [f"{number},{number}"])
    (row,) = blamed.rows
    began, verdict = blamed.began(row), blamed.verdict(row)
    commit = project.repo.commit(began.commit) if began else None
    edit, prompt, has_log = None, None, False
    if verdict.agent and verdict.conversation:
        transcripts, key = Transcripts(project.index), (verdict.agent, verdict.conversation)
        has_log = key in transcripts.logs
        edit, prompt = _edit_and_prompt(
            project, transcripts, key, _sought(project, file, row.line, verdict, began), commit
        )
    return Why(
        path=file.path,
        line=number,
        commit=row.commit,
        **described(verdict),
        text=shown(row.text),
        rule=_rule(project, verdict, began) if began else blamed.rules.get(row.line),
        url=verdict.url,
        origin=Origin(commit=began.commit, path=began.path, line=began.line + 1) if began else None,
        edit=edit,
        prompt=prompt.text if prompt else None,
        details=WhyDetails(commit, has_log, iso(prompt.time) if prompt else None),
    )
