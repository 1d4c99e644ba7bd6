"""Notes in the forms that other tools read: Agent Trace records, and git-ai's logs."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

from agent_git.formats.agent_trace.hashes import content_hash
from agent_git.git.repo import GitRepo
from agent_git.model import Verdict
from agent_git.notes import writer
from agent_git.notes.format import VENDOR
from agent_git.query.written import Written
from agent_git.text.lines import split_lines
from agent_git.text.ranges import spans
from agent_git.text.words import safe
from agent_git.views.table import extents

GIT_AI_REF = "refs/notes/ai-export"  # git-ai's own may hold notes that an import would replace
GIT_AI_HEADER = f"commit {GIT_AI_REF}\ncommitter git-agent <> 0 +0000\ndata 7\nExport\n".encode()


def agent_trace(repo: GitRepo, name: str, commits: Iterable[Written]) -> Iterator[bytes]:
    """Yield a record for each commit, as a line of JSON."""
    from agent_git.notes.schema import faults  # jsonschema is slow to import

    for node, lines, blobs in commits:
        record = writer.record(node.commit, node.committed, lines)
        record["metadata"][VENDOR]["repository"] = name
        for file in record["files"]:
            text = split_lines(repo.blob(blobs[file["path"]]))
            for extent in (e for c in file["conversations"] for e in c["ranges"]):
                covered = text[extent["start_line"] - 1 : extent["end_line"]]
                extent["content_hash"] = content_hash(covered)
        line = writer.serialise(record)
        if found := faults(json.loads(line)):
            raise ValueError(f"the record of {node.commit} is not valid Agent Trace: {found}")
        yield line


def _prompts(lines: Mapping[str, Mapping[int, Verdict]]) -> dict[Verdict, tuple[str, Any]]:
    """Give git-ai's key and entry for each author of `ai` lines."""
    counts = Counter(verdict for file in lines.values() for verdict in file.values())
    found: dict[Verdict, tuple[str, Any]] = {}
    taken = set()
    for verdict in (verdict for verdict in counts if verdict.kind == "ai"):
        shared = writer.public(verdict)
        tool, name = shared.agent or "unknown", shared.conversation or "unknown"
        key = sha256(f"{tool}:{name}".encode()).hexdigest()[:16]
        while key in taken:  # an entry names one model, and a conversation may use several
            key = sha256(key.encode()).hexdigest()[:16]
        taken.add(key)
        changed = counts[verdict._replace(kind="mixed")]
        entry = {
            "agent_id": {"tool": tool, "id": name, "model": shared.model or "unknown"},
            "messages": [],
            "total_additions": counts[verdict] + changed,
            "total_deletions": 0,
            "accepted_lines": counts[verdict],
            "overriden_lines": changed,  # the standard's spelling
        }
        found[verdict] = key, entry
    return found


def git_ai_note(commit: str, lines: Mapping[str, Mapping[int, Verdict]]) -> bytes | None:
    """The format has no `mixed`, so only `ai` lines are claimed."""
    prompts, text = _prompts(lines), []
    for path in sorted(lines):
        grouped: dict[str, list[int]] = {}
        for line, verdict in lines[path].items():
            if verdict in prompts:
                grouped.setdefault(prompts[verdict][0], []).append(line)
        if grouped and not path.isprintable():
            print(f"agent: git-ai's format cannot name {safe(path)}", file=sys.stderr)
        elif grouped:
            text.append(f'"{path}"' if " " in path or '"' in path or path == "---" else path)
            for key, numbers in grouped.items():
                text.append(f"  {key} {','.join(extents(spans(numbers)))}")
    about = {"schema_version": "authorship/3.0.0", "base_commit_sha": commit}
    tail = json.dumps({**about, "prompts": dict(prompts.values())}, indent=2)
    return "\n".join([*text, "---", tail, ""]).encode() if text else None


def git_ai(commits: Iterable[Written]) -> Iterator[bytes]:
    """Yield what follows GIT_AI_HEADER in a stream for `git fast-import`."""
    for node, lines, _ in commits:
        if note := git_ai_note(node.commit, lines):
            place = f"{node.commit[:2]}/{node.commit[2:]}"
            yield f"M 100644 inline {place}\ndata {len(note)}\n".encode() + note
