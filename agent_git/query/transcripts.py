"""What was said in conversations, read from this machine's logs."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_git.agents import registry
from agent_git.findings import Message
from agent_git.store.index import Index
from agent_git.store.logs import ConversationLog

Key = tuple[str, str]  # agent, and the conversation's id


class Usage(NamedTuple):
    began: float | None
    prompts: int
    input_tokens: int
    output_tokens: int


class Transcripts:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.logs: dict[Key, list[ConversationLog]] = {}
        for log in index.logs.conversations():
            if os.path.exists(log.path):  # agents delete old logs
                self.logs.setdefault((log.agent, log.conversation), []).append(log)

    def _threads(self, key: Key) -> Iterator[Iterator[Message]]:
        for log in self.logs.get(key, ()):
            yield registry.load(log.source).messages(log.path, key[1])

    def messages(self, key: Key) -> list[Message]:
        """Merge a conversation's logs by time. A turn that two of them hold is given once."""
        merged: list[tuple[float, Message]] = []
        seen: set[object] = set()
        for thread in self._threads(key):
            in_thread, clock = set[object](), 0.0
            for message in thread:
                clock = max(clock, message.time or 0)  # each log keeps its own order
                identity = message.call_id or (message.role, message.text, message.time)
                in_thread.add(identity)
                if identity not in seen:
                    merged.append((clock, message))
            seen |= in_thread
        return [message for _, message in sorted(merged, key=lambda pair: pair[0])]

    def opening(self, key: Key) -> str | None:
        """The first prompt, for which little of a log need be read."""
        return next((m.text for t in self._threads(key) for m in t if _is_prompt(m)), None)

    def _count(self, key: Key) -> Usage:
        turns = self.messages(key)
        return Usage(
            began=next((turn.time for turn in turns if turn.time), None),
            prompts=sum(map(_is_prompt, turns)),
            input_tokens=sum(turn.input_tokens for turn in turns),
            output_tokens=sum(turn.output_tokens for turn in turns),
        )

    def usage(self, keys: Iterable[Key]) -> dict[Key, Usage]:
        """Counting reads whole logs, so the numbers are kept until a log changes."""
        kept, found = self._index.state.usage, {}
        for key in keys:
            stamps = [log.stamp for log in self.logs.get(key, ())]
            kept_stamps, numbers = kept.get(key, (None, ()))
            found[key] = Usage._make(numbers) if kept_stamps == stamps else self._count(key)
            kept[key] = stamps, tuple(found[key])
        self._index.state.usage = kept
        return found

    def _parent(self, key: Key) -> Key | None:
        for log in self.logs.get(key, ()):
            if name := registry.load(log.source).parent(log.path, key[1]):
                return key[0], name
        return None

    def prompt(self, key: Key, call: str | None, time: float) -> Message | None:
        """The last thing that a person typed before a call, or before its subagent began."""
        visited = {key}
        while (parent := self._parent(key)) and parent not in visited:
            time = next((turn.time for turn in self.messages(key) if turn.time), time)
            key, call = parent, None
            visited.add(key)
        prompts: list[Message] = []
        before_call = None
        for thread in map(list, self._threads(key)):
            prompts += filter(_is_prompt, thread)
            at = next((n for n, turn in enumerate(thread) if call and turn.call_id == call), None)
            if at is None:
                continue
            if typed := list(filter(_is_prompt, thread[:at])):
                before_call = typed[-1]
            else:  # this log is a subagent's, in which nobody types
                time, call, before_call = thread[0].time or time, None, None
        earlier = [prompt for prompt in prompts if prompt.time and prompt.time <= time]
        return before_call or max(reversed(earlier), key=lambda p: p.time or 0, default=None)

    def only_prompt(self, key: Key, time: float) -> Message | None:
        """Without the edit, a prompt is certain only if there was no other by then."""
        prompts = [m for m in self.messages(key) if _is_prompt(m) and (m.time or 0) <= time]
        return prompts[0] if len(prompts) == 1 else None


def _is_prompt(message: Message) -> bool:
    return message.role == "user" and bool(message.text.strip())
