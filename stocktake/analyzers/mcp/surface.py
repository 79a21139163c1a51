"""Everything that a project's MCP servers offer."""

from msgspec import Struct

from stocktake.analyzers.findings import Prompt, Resource, Tool, Unresolved

HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


class Surface(Struct):
    tools: list[Tool] = []
    prompts: list[Prompt] = []
    resources: list[Resource] = []
    unresolved: list[Unresolved] = []

    def add(self, other: Surface) -> None:
        self.tools += other.tools
        self.prompts += other.prompts
        self.resources += other.resources
        self.unresolved += other.unresolved

    def sort(self) -> None:
        self.tools.sort(key=lambda tool: (tool.name, tool.server or "", tool.path, tool.line))
        self.prompts.sort(key=lambda prompt: (prompt.name, prompt.server or "", prompt.path, prompt.line))
        self.resources.sort(key=lambda resource: (resource.uri, resource.server or "", resource.path))
        self.unresolved.sort(key=lambda item: (item.path, item.line, item.reason))
