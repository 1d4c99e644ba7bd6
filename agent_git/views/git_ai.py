"""Notes in git-ai's format, as a stream for `git fast-import`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

from agent_git.listener import Listener
from agent_git.model import Verdict
from agent_git.notes import writer
from agent_git.query.new_lines import NewLines
from agent_git.text.ranges import spans
from agent_git.text.words import line_ranges

_REF = "refs/notes/ai-export"  # git-ai's own may hold notes that an import would replace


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


def git_ai_note(
    commit: str, lines: Mapping[str, Mapping[int, Verdict]], listener: Listener
) -> bytes | None:
    """The format has no `mixed`, so only `ai` lines are claimed."""
    prompts, text = _prompts(lines), []
    for path in sorted(lines):
        grouped: dict[str, list[int]] = {}
        for line, verdict in lines[path].items():
            if verdict in prompts:
                grouped.setdefault(prompts[verdict][0], []).append(line)
        if grouped and not path.isprintable():
            listener.notice(f"git-ai's format cannot name {path}")
        elif grouped:
            text.append(f'"{path}"' if " " in path or '"' in path or path == "---" else path)
            for key, numbers in grouped.items():
                text.append(f"  {key} {','.join(line_ranges(spans(numbers)))}")
    about = {"schema_version": "authorship/3.0.0", "base_commit_sha": commit}
    tail = json.dumps({**about, "prompts": dict(prompts.values())}, indent=2)
    return "\n".join([*text, "---", tail, ""]).encode() if text else None


def stream(commits: Iterable[NewLines], listener: Listener) -> Iterator[bytes]:
    yield f"commit {_REF}\ncommitter git-agent <> 0 +0000\ndata 7\nExport\n".encode()
    for each in commits:
        if note := git_ai_note(each.commit, each.verdicts, listener):
            place = f"{each.commit[:2]}/{each.commit[2:]}"
            yield f"M 100644 inline {place}\ndata {len(note)}\n".encode() + note
