"""The text of `kgpipe show`. Whatever came from the corpus passes through `printable`."""

import difflib
import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

from kgpipe.errors import KgpipeError
from kgpipe.schema import Schema
from kgpipe.serve.browse import entities
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.browse.facts import Fact, Filter, fact_groups, telling_facts
from kgpipe.serve.browse.overview import Tally, overview
from kgpipe.serve.browse.sources import Quote, Source, best_quotes, mentions_of
from kgpipe.serve.browse.withheld import withheld_claims
from kgpipe.text.printing import counted, fact_in_words, period_in_words, printable

_LIST_LENGTH = 10
_MERGES = 5
_INDENT = " " * 8


@dataclass(frozen=True)
class Style:
    colour: bool = False
    width: int | None = None  # lines are not wrapped for a pipe, so that grep finds a whole sentence

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(colour, max(40, min(120, shutil.get_terminal_size().columns)))

    def bold(self, text: str) -> str:
        return self._paint("1", text)

    def dim(self, text: str) -> str:
        return self._paint("2", text)

    def warning(self, text: str) -> str:
        return self._paint("33", text)

    def indented(self, text: str) -> str:
        if self.width is None:
            return _INDENT + text
        return textwrap.fill(text, self.width, initial_indent=_INDENT, subsequent_indent=_INDENT)

    def _paint(self, code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text


def describe_graph(db: Database, style: Style) -> Iterator[str]:
    graph = overview(db, _LIST_LENGTH)
    sizes = counted(graph.documents, "document"), counted(graph.entities, "entity", "entities")
    yield style.bold(f"{', '.join(sizes)}, {counted(graph.facts, 'fact')}")
    yield printable(f"Built {graph.created} with the model {graph.model}")
    if graph.conflicts:
        yield style.warning(f"{graph.conflicts:,} facts conflict with another")
    yield from _section("Entities", _tallies(graph.types), style)
    yield from _section("Commonest relations", _tallies(graph.relations[:_LIST_LENGTH]), style)
    yield from _section(
        "Most mentioned", (f"  {_headline(entity)}" for entity in graph.most_mentioned), style
    )
    yield from _section("Withheld claims", _tallies(graph.withheld), style)
    yield from _section("Rejected input", _tallies(graph.rejects), style)


def describe_name(db: Database, name: str, only: Filter, limit: int, style: Style) -> Iterator[str]:
    entity, *namesakes = find_entities(db, name)
    yield f"{style.bold(printable(entity.name))} ({_kind(entity)})  {style.dim(printable(entity.id))}"
    if entity.aliases:
        yield printable("Also called: " + "; ".join(entity.aliases))
    if titles := entities.job_titles_of(db, entity.id, _LIST_LENGTH):
        yield printable("Job titles: " + "; ".join(titles))
    if entity.same_as:
        yield printable("Same as: " + ", ".join(entity.same_as))

    groups = fact_groups(db, entity.id, only, limit)
    quotes = best_quotes(db, [fact.id for group in groups for fact in group.facts])
    for incoming, title in ((False, "Facts"), (True, "Facts that point to it")):
        ranked = (
            pair for g in groups if g.incoming == incoming for pair in zip(g.ranks, g.facts, strict=True)
        )
        lines = (line for _, fact in sorted(ranked) for line in _fact(fact, quotes.get(fact.id), style))
        yield from _section(title, lines, style)
    shown, total = sum(len(group.facts) for group in groups), sum(group.total for group in groups)
    if total > shown:
        yield f"\nThese are {shown:,} of {total:,} facts. See more with --limit or --relation."
    if not groups:
        yield "\nNo facts about it" + ("." if only == Filter() else " pass these filters.")
        yield from _section("Mentioned in", _mentions(db, entity, style), style)

    yield from _section("Withheld, and not asserted", _withheld(db, entity, only, style), style)
    yield from _section("Why its mentions were merged", _merges(db, entity), style)
    links = entities.concept_links_of(db, entity.id, _LIST_LENGTH)
    yield from _section(
        "Related", (printable(f"  {link.other.name}: {link.reason}") for link in links), style
    )
    yield from _section(
        "Namesakes (give an id as the name to see one)", _namesakes(db, namesakes, style), style
    )


def find_relation(schema: Schema, text: str) -> str:
    if text in schema.relations:
        return text
    names = {relation.label.casefold(): key for key, relation in schema.relations.items()}
    names |= {key.casefold(): key for key in schema.relations}
    if key := names.get(text.casefold().removeprefix("wdt:")):
        return key
    near = difflib.get_close_matches(text.casefold(), names)
    remedy = (
        f"Did you mean {' or '.join(map(repr, near))}?" if near else "`kgpipe show DIR` lists the commonest."
    )
    raise KgpipeError(f"The graph has no relation {text!r}. {remedy}")


def find_entities(db: Database, name: str) -> list[Entity]:
    if found := entities.named(db, name, 1 + 2 * _LIST_LENGTH):
        return found
    if name.isprintable() and (entity := entities.find_entity(db, name)):
        return [entity]
    near = dict.fromkeys(f"“{match.alias}”" for match in entities.search(db, name, 5))
    remedy = f"Did you mean {' or '.join(near)}?" if near else "`kgpipe show DIR` lists the most mentioned."
    raise KgpipeError(printable(f"No entity is called “{name}”. {remedy}"))


def _fact(fact: Fact, quote: Quote | None, style: Style) -> Iterator[str]:
    words = fact_in_words(fact.subject.name, fact.label, fact.object.name)
    line = f"  {fact.confidence:.2f}  {style.bold(words)}"
    if period := period_in_words(fact.ended, fact.valid_from, fact.valid_to, fact.is_event):
        line += f"  [{period}]"
    if fact.conflict:
        line += "  " + style.warning("[conflicts with another claim]")
    yield line
    if quote is None:
        yield style.dim(style.indented("Added by a correction"))
        return
    yield from _quoted(quote.text, style)
    source = _source(quote.document)
    if fact.doc_count > 1:
        source += f", and {counted(fact.doc_count - 1, 'other document')}"
    if fact.first_seen:
        source += f"; seen {fact.first_seen}" + f" to {fact.last_seen}" * (fact.last_seen != fact.first_seen)
    yield style.dim(style.indented(printable(source)))


def _withheld(db: Database, entity: Entity, only: Filter, style: Style) -> Iterator[str]:
    """Without the arrow of a fact, so that no reader or script takes one for it."""
    claims, total = withheld_claims(db, entity.id, only, 0, _MERGES)
    for claim in claims:
        rival = f" ({claim.rival.label}: {claim.rival.object.name})" if claim.rival else ""
        yield printable(f"  {claim.subject.name}, {claim.label}, {claim.object.name}: {claim.detail}{rival}")
        yield from _quoted(claim.quote.text, style)
        yield style.dim(style.indented(printable(_source(claim.quote.document))))
    if total > len(claims):
        yield f"{_INDENT}and {total - len(claims):,} more, in the table `withheld`"


def _mentions(db: Database, entity: Entity, style: Style) -> Iterator[str]:
    for passage in mentions_of(db, entity.id, 0, 3):
        text = " ".join("".join(piece.text for piece in passage.pieces).split())
        yield printable(f"  {_source(passage.document)}")
        yield from _quoted(text, style)


def _merges(db: Database, entity: Entity) -> Iterator[str]:
    merges, kinds = entities.merges_of(db, entity.id, _MERGES, notable=True)
    for merge in merges:
        times = f" ({merge.count:,} times)" if merge.count > 1 else ""
        yield printable(f"  {merge.score:.2f}  {merge.name} = {merge.other_name}: {merge.reason}{times}")
        yield printable(f"{_INDENT}in the documents {merge.doc_id} and {merge.other_doc_id}")
    if kinds > len(merges):
        yield f"{_INDENT}and {kinds - len(merges):,} with higher scores, in the table `merges`"


def _namesakes(db: Database, namesakes: list[Entity], style: Style) -> Iterator[str]:
    facts = telling_facts(db, [other.id for other in namesakes])
    for other in namesakes:
        yield f"  {_headline(other)}  {style.dim(printable(other.id))}"
        if fact := facts.get(other.id):
            yield style.indented(fact_in_words(fact.subject.name, fact.label, fact.object.name))


def _quoted(text: str, style: Style) -> Iterator[str]:
    if text:  # an export may have none
        yield style.indented(printable(f"“{text}”"))


def _section(title: str, lines: Iterable[str], style: Style) -> list[str]:
    body = list(lines)
    return ["", style.bold(title), *body] if body else []


def _tallies(tallies: list[Tally]) -> Iterator[str]:
    width = max((len(f"{tally.count:,}") for tally in tallies), default=0)
    return (printable(f"  {tally.count:>{width},}  {tally.label} ({tally.key})") for tally in tallies)


def _headline(entity: Entity) -> str:
    return f"{printable(entity.name)} ({_kind(entity)})"


def _kind(entity: Entity) -> str:
    return f"{printable(entity.type)}, {counted(entity.doc_count, 'document')}"


def _source(document: Source) -> str:
    return f"{document.title} ({document.doc_id})" if document.title else document.doc_id
