"""Claude Code's session logs."""

import re
from collections.abc import Iterable, Iterator

from agent_git.agents.claude_code import AGENT, toolset
from agent_git.agents.claude_code.rows import Turns, blocks, unfold
from agent_git.agents.claude_code.toolset import EDITORS, SHELLS
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.shared.call_reader import CallReader
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, may_write, shell_findings
from agent_git.formats.fields import absolute, model_name, prose, text, timestamp
from agent_git.model import Call, Edit, Finding, Message

_PART_READ = rb'Read","input":\{"file_path":"[^"]*","(?:offset|limit)"'
_TOOL_NAME = rb'name": ?"(?!%b|(?:Agent|Glob|Grep|Task\w*|TodoWrite|Web\w+)")' % _PART_READ


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    return _Reader(log, cursor, scope).read()


def messages(log: str, conversation: str) -> Iterator[Message]:
    return jsonl.messages(log, Turns(conversation).parse)


class _Reader(CallReader):
    agent = AGENT

    def __init__(self, log: str, cursor: Bookmark, scope: Scope) -> None:
        super().__init__(log, cursor, scope)
        self.known: set[str] = set()  # calls whose `assistant` row has been read
        self.origins: dict[str, str] | None = None

    def wanted(self, line: bytes) -> bool:
        if "cwd" not in self.cursor:
            return True
        for found in re.finditer(rb'tool_use_id": ?"([^"]*)', line) if self.open else ():
            if use := self.open.get(found[1].decode(errors="replace")):
                if use.tool != "Read" or b'"agent_progress"' in line:
                    return True
                if re.search(rb'" *1(?:\\t|\\u2192|\xe2\x86\x92)', line):
                    self.saw(use.args)
                del self.open[use.call.id]
        if b'"tool_use"' not in line:
            return b'"call-started"' in line
        if b'"agent_progress"' in line:  # each such row repeats all the earlier ones
            ids = re.findall(rb'"id": ?"(?!msg_)([\w-]*)', line)
            return not self.known.issuperset(map(bytes.decode, ids))
        return bool(re.search(_TOOL_NAME, line))

    def parse(self, row: Row) -> Iterator[Finding]:
        if "born" not in self.cursor and "timestamp" in row:
            self.cursor["born"] = timestamp(row["timestamp"])
        if row.get("type") == "call-started":
            self.cursor["started"] = name = text(row["toolUseId"])
            if name in self.open:
                self.open[name] = self.open[name]._replace()  # to be reported afresh
            elif name not in self.known:
                self._begin({**row, "id": name}, row)
        rows = unfold(row)
        for each in rows:
            if each.get("cwd") and each["cwd"] != self.cursor.get("cwd"):
                self.cursor["cwd"] = absolute(each["cwd"])
            if each["type"] == "assistant":
                self.cursor["model"] = prose(each["message"].get("model"))
            if isinstance(session := each.get("sessionId"), str):
                self.cursor["conversation"] = session
            for block in blocks(each, "tool_use"):
                if text(block["id"]) not in self.known:
                    self.known.add(block["id"])
                    self._begin(block, each)
            for block in blocks(each, "tool_result"):
                use = self.open.pop(block["tool_use_id"], None)
                if use and use.tool != "Read":
                    yield from self.guarded(use, toolset.outcome(use, block, each))
                elif use and each is rows[-1]:
                    self.saw(use.args)

    def expected(self, use: Use) -> Iterator[Finding]:
        if use.tool in SHELLS:
            yield from shell_findings(use, text(use.args["command"]), None)
        elif use.tool in EDITORS:
            yield toolset.edit(use, {})

    def unfinished(self, use: Use) -> Iterable[Finding]:
        """A permitted command that commits has no result until our hook has returned."""
        if use.tool in SHELLS and use.call.id == self.cursor.get("started"):
            from agent_git.formats.shell import commits

            if isinstance(use.args, dict) and commits(str(use.args.get("command"))):
                found = self.guarded(use, self.expected(use))
                yield from (finding for finding in found if isinstance(finding, Edit))
        yield from super().unfinished(use)

    def shown(self, row: Row, path: str) -> str | None:
        last = unfold(row)[-1]
        (result,) = blocks(last, "tool_result")
        return toolset.file_read(result, last.get("toolUseResult"))

    def _begin(self, block: Row, row: Row) -> None:
        tool, given, cwd = block["name"], block.get("input"), self.cursor.get("cwd", "")
        if tool == "Read":
            # Only a whole file is of use, and only its path need be kept.
            if not isinstance(given, dict) or given.keys() != {"file_path"}:
                return
            try:
                given = absolute(given["file_path"], cwd)
            except (TypeError, ValueError):
                return
        elif tool not in EDITORS + SHELLS and not may_write(text(tool), given):
            return
        time = timestamp(row["timestamp"])
        conversation = self._origin(block["id"], time) or text(row["sessionId"])
        call = Call(AGENT, conversation, block["id"], time, model_name(self.cursor.get("model")))
        self.open[call.id] = Use(call, tool, given, cwd)

    def _origin(self, call_id: str, time: float) -> str | None:
        born = self.cursor.get("born", 0)
        if time >= born:
            return None
        if self.origins is None:
            from agent_git.agents.claude_code.forks import origins

            self.origins = origins(self.log, born)
        return self.origins.get(call_id)
