"""From a name, as someone typed it, to the entities that it may mean."""

from kgpipe.errors import KgpipeError
from kgpipe.serve.browse import entities
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.browse.facts import telling_facts
from kgpipe.text.printing import counted, fact_in_words, printable

_SUGGESTIONS = 5
_NAMESAKES = 20
_DOMINANT = 5  # times as many documents as any namesake has
_LONGEST_SHOWN = 80


def find(db: Database, name: str, limit: int) -> list[Entity]:
    """Those with this name, alias or id; then those whose names hold its words, or are spelled like it."""
    if limit < 1:
        raise KgpipeError(f"The limit is {limit}, and must be 1 or more.")
    found = _exact(db, name, limit)
    found += [match.entity for match in entities.search(db, name, limit)]
    return list({entity.id: entity for entity in found}.values())[:limit]


def resolve(db: Database, name: str) -> Entity:
    """The one entity that a name means. An unknown or ambiguous name is an error that suggests others."""
    found = sorted(_exact(db, name, _NAMESAKES), key=lambda entity: -entity.doc_count)
    shown = f"“{name[:_LONGEST_SHOWN]}{'…' * (len(name) > _LONGEST_SHOWN)}”"
    if not found:
        near = dict.fromkeys(f"“{match.alias}”" for match in entities.search(db, name, _SUGGESTIONS))
        remedy = f"Did you mean {' or '.join(near)}?" if near else "A search may find how it is written."
        raise KgpipeError(printable(f"No entity is called {shown}. {remedy}"))
    if len(found) == 1 or found[0].doc_count >= _DOMINANT * found[1].doc_count:
        return found[0]
    facts = telling_facts(db, [entity.id for entity in found[:_SUGGESTIONS]])
    lines = [f"Several entities are called {shown}. Give one's id in its place:"]
    for entity in found[:_SUGGESTIONS]:
        lines.append(f"  {entity.id}  {entity.name} ({entity.type}, {counted(entity.doc_count, 'document')})")
        if fact := facts.get(entity.id):
            lines[-1] += f": {fact_in_words(fact.subject.name, fact.label, fact.object.name)}"
    raise KgpipeError("\n".join(map(printable, lines)))


def _exact(db: Database, name: str, limit: int) -> list[Entity]:
    """An id comes before a name, so that it always tells namesakes apart."""
    by_id = name.isprintable() and entities.find_entity(db, name.strip())
    return [by_id] if by_id else entities.named(db, name, limit)
