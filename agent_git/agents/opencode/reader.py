"""opencode: sessions, their messages and each message's parts, which change in place."""

from collections.abc import Iterator

from agent_git.agents.opencode import AGENT, store
from agent_git.agents.opencode.toolset import READERS, shown, use_of
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import stores, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import Query, decode, dig
from agent_git.formats import patches
from agent_git.formats.fields import absolute, count, model_name, prose, text, timestamp
from agent_git.model import Call, Conversation, Edit, Finding, Message, PossibleEdit, Skip

# The newest part is one step down an index, so an idle session costs next to nothing.
_SESSIONS = """select id, directory, time_updated,
    (select id from part where session_id = session.id order by rowid desc limit 1) from session"""
_CHANGED = """select message_id, max(time_updated) from part
    where session_id = ? and time_updated >= ? group by 1 order by min(time_created), 1"""
_MENTION = "select 1 from part where session_id = ? and instr(data, ?) limit 1"
_PARTS = "select id, data from part where message_id = ? order by id"


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    def near(folder: object) -> bool:
        return stores.is_folder(folder) and scope.overlaps(folder)

    def sessions(query: Query) -> Iterator[Finding]:
        rows = query(_SESSIONS)
        ours = set(filter(near, {row[1] for row in rows}))
        for name, folder, *version in rows:
            if folder in ours or (scope.wide and stores.is_folder(folder)):
                state = cursor.setdefault(str(name), {})
                session = _Session(query, str(name), folder, state)
                found = session.read(ascii(version), folder in ours, scope)
                yield from tools.involved(found, folder, scope, state)

    return store.query(log, sessions, near, Skip("the database could not be read"))


def messages(log: str, conversation: str) -> Iterator[Message]:
    def turns(query: Query) -> Iterator[Message]:
        listed = "select id, time_created, data from message where session_id = ? order by 2, 1"
        for name, created, data in query(listed, conversation):
            parts = [decode(part) for _, part in query(_PARTS, name)]
            yield from tools.readable(_turns(conversation, decode(data), created, parts))

    return store.query(log, turns, lambda _: True)


def parent(log: str, conversation: str) -> str | None:
    def parents(query: Query) -> Iterator[str]:
        rows = query("select parent_id from session where id = ?", conversation)
        return (prose(row[0]) for row in rows)

    return next(store.query(log, parents, lambda _: True), None)


class _Session:
    """The state holds how far we have read, and for each file the parts that showed it whole."""

    def __init__(self, query: Query, name: str, folder: str, state: Bookmark) -> None:
        self.query, self.name, self.folder, self.state = query, name, folder, state

    def read(self, version: str, ran_here: bool, scope: Scope) -> Iterator[Finding]:
        state = self.state
        if not (ran_here or "since" in state or self._mentions(version, scope)):
            return
        if state.get("version") == version and not state.get("running"):
            return
        changed = self.query(_CHANGED, self.name, state.get("since", 0))
        state["running"] = False
        for message, _ in changed:
            yield from tools.guarded(self._message(message))
        latest = max((time for _, time in changed), default=0)
        state.update(version=version, since=latest)
        if changed:
            yield Conversation(AGENT, self.name, timestamp(latest))

    def _mentions(self, version: str, scope: Scope) -> bool:
        """Search a session that ran elsewhere, once for each change."""
        roots = stores.spellings(scope)
        mark = stores.checksum(ascii((version, roots)))
        if self.state.get("searched") == mark:
            return False
        self.state["searched"] = mark
        return any(self.query(_MENTION, self.name, root) for root in roots)

    def _message(self, name: str) -> Iterator[Finding]:
        [(created, data)] = self.query("select time_created, data from message where id = ?", name)
        message = decode(data)
        step = _step(self.name, message, created)
        if message.get("role") == "user":
            return
        found: list[Finding] = []
        changed: list[str] = []
        ran_shell = False
        for part_id, raw in self.query(_PARTS, name):
            part = decode(raw)
            if not part:
                yield Skip("a part that is not a JSON object")
            elif part.get("type") == "tool":
                ran_shell |= part.get("tool") == "bash"
                found += tools.guarded(self._tool(str(part_id), part, message, step))
            elif part.get("type") == "patch" and isinstance(part.get("files"), list):
                changed += part["files"]
        yield from found
        # Snapshots show what a command changed, but also what a person saved meanwhile.
        explained = {each.path for each in found if isinstance(each, Edit)}
        if ran_shell and (paths := {absolute(path, self.folder) for path in changed} - explained):
            yield PossibleEdit(step._replace(id=f"snapshot@{step.time}"), tuple(sorted(paths)))

    def _tool(self, part_id: str, part: Row, message: Row, step: Call) -> Iterator[Finding]:
        use = use_of(part, step, absolute(self.folder))
        self.state["running"] |= use.outcome == "running"
        seen, turn = self.state.setdefault("seen", {}), str(message.get("parentID"))

        def earlier(path: str) -> str | None:
            sightings = [each for each in seen.get(path, {}).items() if each[0] < part_id]
            last, last_turn = max(sightings, default=(None, None))
            # A person may have changed the file between turns.
            if last_turn != turn and (start := self._before_turn(message, path)) is not None:
                return start
            rows = self.query("select data from part where id = ?", last)
            return shown(use_of(decode(rows[0][0]), step, use.cwd)) if rows else None

        yield from tools.overwrites(tools.findings(use, READERS), earlier)
        if shown(use) is not None:
            seen.setdefault(use.path, {})[part_id] = turn

    def _before_turn(self, message: Row, path: str) -> str | None:
        """Take a file's old text from the prompt's summary, whose diffs hold the whole file."""
        rows = self.query("select data from message where id = ?", str(message.get("parentID")))
        root = dig(message, "path", "root") or self.folder
        for diff in dig(decode(dig(rows, 0, 0)), "summary", "diffs") or ():
            if absolute(diff["file"], root) == path:
                hunks = patches.unified_hunks(diff.get("patch", ""))
                return text(diff.get("before", "".join(hunk.before for hunk in hunks)))
        return None


def _step(conversation: str, message: Row, created: object) -> Call:
    model = model_name(message.get("modelID"), message.get("providerID"))
    return Call(
        AGENT, conversation, "", timestamp(dig(message, "time", "created") or created), model
    )


def _turns(conversation: str, message: Row, created: object, parts: list[Row]) -> Iterator[Message]:
    step = _step(conversation, message, created)
    said = prose(
        [part for part in parts if part.get("type") == "text" and not part.get("synthetic")]
    )
    if message["role"] == "user":
        yield Message("user", said, step.time)
        return
    tokens = message.get("tokens")
    sent = dig(tokens, "input"), dig(tokens, "cache", "read"), dig(tokens, "cache", "write")
    made = dig(tokens, "output"), dig(tokens, "reasoning")
    totals = sum(map(count, sent)), sum(map(count, made))
    yield Message("assistant", said, step.time, step.model, None, *totals)
    for part in parts:
        if part.get("type") == "tool":
            yield use_of(part, step, "").message()
