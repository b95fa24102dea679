"""The four tools. They only read, their results are bounded, and each asks the current snapshot."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations
from pydantic import Field

from kgpipe import __version__
from kgpipe.errors import KgpipeError
from kgpipe.serve import lookup
from kgpipe.serve.browse.facts import Filter
from kgpipe.serve.browse.report import entity_report
from kgpipe.serve.browse.terminal import find_relation
from kgpipe.serve.mcp.descriptions import INSTRUCTIONS, describe
from kgpipe.serve.mcp.sparql import Limits, citations, run_query
from kgpipe.serve.retrieval import Retrieval
from kgpipe.serve.snapshot import Snapshot

_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_LONGEST_TEXT = 4_000  # characters of one value
_LONGEST_ANSWER = 60_000
_MOST_ALIASES = 5

Name = Annotated[str, Field(description="Any name of an entity, or its id")]
Answer = dict[str, Any]


def _limit(most: int) -> Any:
    return Field(ge=1, description=f"The most results to return, up to {most}")


class GraphServer(MCPServer):
    def __init__(self, folder: str, limits: Limits, embedder: bool = False) -> None:
        super().__init__("kgpipe", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
        self._folder, self._limits, self._embedder = folder, limits, embedder
        self._retrieval = Retrieval(Snapshot.open(folder), embedder)
        for tool in (self.search, self.entity, self.paths, self.sparql):
            self.add_tool(tool, annotations=_READ_ONLY)

    async def list_tools(self) -> list[Tool]:
        with contextlib.suppress(ToolError), self._current():  # a call will report a graph that is gone
            pass
        descriptions = describe(self._retrieval.database)
        tools = await super().list_tools()
        return [tool.model_copy(update={"description": descriptions[tool.name]}) for tool in tools]

    def search(
        self,
        question: Annotated[str, Field(description="A whole question, in words")],
        limit: Annotated[int, _limit(20)] = 5,
    ) -> Answer:
        with self._current() as graph:
            return _bounded({"hits": graph.search(question, min(limit, 20))}, "hits")

    def entity(
        self,
        name: Name,
        relation: Annotated[str | None, Field(description="Only facts with this relation")] = None,
        limit: Annotated[int, _limit(100)] = 25,
    ) -> Answer:
        with self._current() as graph:
            db = graph.database
            only = Filter(predicate=find_relation(db.schema, relation) if relation else None)
            entity = lookup.resolve(db, name)
            report = entity_report(db, entity, only, min(limit, 100))
            del report["merges"]
            others = [other for other in lookup.find(db, name, 6) if other.id != entity.id]
            return _bounded(report | {"similar_names": others}, "facts")

    def paths(self, name: Name, other_name: Name, limit: Annotated[int, _limit(10)] = 3) -> Answer:
        with self._current() as graph:
            return _bounded({"paths": graph.paths(name, other_name, min(limit, 10))}, "paths")

    def sparql(
        self,
        query: Annotated[str, Field(description="A SPARQL 1.1 query")],
        limit: Annotated[int, _limit(200)] = 50,
    ) -> Answer:
        with self._current() as graph:
            rows, is_cut = run_query(graph.snapshot, query, min(limit, 200), self._limits)
            cited = citations(graph.database, query, rows)
            return _bounded({"rows": rows, "truncated": is_cut, "citations": cited}, "rows", "citations")

    @contextlib.contextmanager
    def _current(self) -> Iterator[Retrieval]:
        try:
            snapshot = Snapshot.open(self._folder)
            if snapshot.manifest != self._retrieval.snapshot.manifest:
                self._retrieval = Retrieval(snapshot, self._embedder)
            yield self._retrieval
        except KgpipeError as error:
            raise ToolError(str(error)) from error


def _bounded(answer: Answer, *lists: str) -> Answer:
    """Drops the last items of the longest of these lists until the answer fits an agent's context."""
    answer = _shortened(answer)
    while len(json.dumps(answer, ensure_ascii=False)) > _LONGEST_ANSWER:
        longest = max((answer[name] for name in lists), key=lambda items: len(str(items)))
        if not longest:
            break
        del longest[len(longest) * 4 // 5 :]
        answer["truncated"] = True
    return answer


def _shortened(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {
            k: _shortened(v[:_MOST_ALIASES] if k == "aliases" and isinstance(v, list) else v)
            for k, v in value.items()
        }
    if isinstance(value, list | tuple):
        return list(map(_shortened, value))
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return value[:_LONGEST_TEXT] + "…"
    return value
