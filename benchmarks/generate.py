"""Makes a history and the Claude Code logs behind it, with the true author of every line."""

import json
import random
import re
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from measure import Place

HOT_FILE = "src/hot.py"
_WORDS = "order cart price user queue retry token cache index batch route limit state event".split()  # noqa: SIM905


class Shape(NamedTuple):
    commits: int = 300
    files: int = 200
    logged: int = 150  # the latest commits, which an agent helped with
    output_kb: int = 400  # tool output logged for each of those: the bulk of a real log
    other_logs: int = 0  # of other projects
    other_kb: int = 1300  # the mean size of a log in the corpus


def line(dice: random.Random) -> str:
    a, b, c = dice.sample(_WORDS, 3)
    return f"{a}_{dice.randrange(10**7)} = load_{b}({c}, {dice.randrange(10**4)})\n"


def log_path(place: Place, session: str, cwd: Path | None = None) -> Path:
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(cwd or place.repo))
    path = place.home / ".claude" / "projects" / slug / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def call(cwd: Path, session: str, when: float, tool: str, given: dict, result: dict) -> str:
    name = f"toolu_{random.getrandbits(90):024x}"
    stamp = datetime.fromtimestamp(when, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    use = {"type": "tool_use", "id": name, "name": tool, "input": given}
    asked = {"role": "assistant", "model": "claude-opus-4-6", "content": [use]}
    told = {
        "role": "user",
        "content": [{"tool_use_id": name, "type": "tool_result", "content": "ok"}],
    }
    shared = {"cwd": str(cwd), "sessionId": session, "timestamp": stamp}
    rows = (
        shared | {"type": "assistant", "uuid": name, "message": asked},
        shared | {"type": "user", "parentUuid": name, "message": told, "toolUseResult": result},
    )
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def insertion(file: Path, lines: list[str], at: int, added: list[str]) -> tuple[dict, dict]:
    """The arguments and result of an Edit that adds lines after `lines[at]`."""
    old, new = lines[at], lines[at] + "".join(added)
    shown = [f" {old[:-1]}", *(f"+{text[:-1]}" for text in added)]
    patch = {
        "oldStart": at + 1,
        "oldLines": 1,
        "newStart": at + 1,
        "newLines": len(shown),
        "lines": shown,
    }
    whole = "".join(lines)
    result = {"filePath": str(file), "oldString": old, "newString": new, "structuredPatch": [patch]}
    result["originalFile"] = whole if len(whole) < 10_000 else None
    return {"file_path": str(file), "old_string": old, "new_string": new}, result


def _output(cwd: Path, session: str, when: float, kilobytes: int) -> str:
    result = {"type": "text", "file": {"content": "some_output = of(a, tool)\n" * 370}}
    return "".join(
        call(cwd, session, when, "Read", {"file_path": f"{cwd}/x"}, result)
        for _ in range(kilobytes // 10)
    )


def generate(place: Place, shape: Shape) -> int:
    """Return how many lines the agent wrote."""
    dice, start, written = random.Random(1), int(time.time()) - 600 * (shape.commits + 2), 0
    files = {f"src/p{n % 317}/m{n}.py": [line(dice) for _ in range(12)] for n in range(shape.files)}
    names = list(files)
    files[HOT_FILE] = [line(dice) for _ in range(1500)]
    place.git("init", "-q", "-b", "main")
    importer = subprocess.Popen(
        ["git", "fast-import", "--quiet"],
        cwd=place.repo,
        env=place.env,
        stdin=subprocess.PIPE,
        text=True,
    )
    for number in range(shape.commits):
        when, name = start + 600 * number, dice.choice(names)
        lines, at = files[name], dice.randrange(len(files[name]) - 2)
        added = [line(dice) for _ in range(dice.randint(3, 12))]
        if number >= max(1, shape.commits - shape.logged):
            session = f"session-{number // 3}"
            with log_path(place, session).open("a") as log:
                log.write(_output(place.repo, session, when - 90, shape.output_kb))
                edit = insertion(place.repo / name, lines, at, added)
                log.write(call(place.repo, session, when - 60, "Edit", *edit))
            written += len(added)
        lines[at + 1 : at + 3] = added
        del lines[at + len(added) + 150 :]
        lines.append(line(dice))
        who = f"Dev <dev@example.com> {when} +0000"
        importer.stdin.write(
            f"commit refs/heads/main\ncommitter {who}\ndata <<END\nStep {number}\nEND\n"
        )
        for path in [name] if number else files:
            text = "".join(files[path])
            importer.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
    importer.communicate()
    place.git("reset", "-q", "--hard")
    text = (
        _output(Path("/elsewhere/@@"), "other", start, shape.other_kb) if shape.other_logs else ""
    )
    for number in range(shape.other_logs):
        project = f"project{number // 20}"
        log_path(place, f"other-{number}", Path("/elsewhere", project)).write_text(
            text.replace("@@", project)
        )
    return written
