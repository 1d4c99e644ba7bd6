"""A `CallReader` for an agent whose tools are read by `tools`."""

from collections.abc import Mapping

from agent_git.model import Finding
from agent_git.sources import call_reader, tools
from agent_git.sources.tools import Reader, Use


class ToolLog(call_reader.CallReader):
    readers: Mapping[str, Reader]

    def expected(self, use: call_reader.Use) -> list[Finding]:
        return tools.findings(Use(*use), self.readers)

    def asked(self, use: Use) -> None:
        self.open[use.call.id] = call_reader.Use(*use[:4])

    def answered(self, logged_id: str) -> Use:
        """Close the latest call with this id, which `tools.call_id` may have lengthened."""
        names = [name for name in self.open if logged_id in (name, name.rpartition("@")[0])]
        return Use(*self.open.pop(names[-1]))
