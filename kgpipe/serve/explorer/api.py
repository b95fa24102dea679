"""The questions that the page asks. They are internal, and change with the page."""

from collections import Counter
from collections.abc import Callable, Mapping

from kgpipe.errors import KgpipeError
from kgpipe.serve.browse import entities, facts, sources
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.overview import overview

_FACTS_AT_FIRST = 60
_FACTS_A_PAGE = 50
_PASSAGES_A_PAGE = 5
_EDGES_A_CLICK = 18
_ENTITIES_ON_THE_MAP = 30
_LARGEST_NUMBER = 10**9


class NotFound(KgpipeError):
    pass


class BadRequest(KgpipeError):
    pass


class Request:
    def __init__(self, parameters: Mapping[str, str]) -> None:
        self._parameters = parameters

    def text(self, name: str) -> str:
        if name not in self._parameters:
            raise BadRequest(f"The parameter {name} is missing.")
        return self._parameters[name]

    def number(self, name: str) -> float:
        try:
            if 0 <= (value := float(self._parameters.get(name, 0))) <= _LARGEST_NUMBER:
                return value
        except ValueError:
            pass
        raise BadRequest(f"The parameter {name} must be a number from 0 to {_LARGEST_NUMBER:,}.")

    @property
    def offset(self) -> int:
        return int(self.number("offset"))

    @property
    def filter(self) -> facts.Filter:
        return facts.Filter(self.number("min"), self._parameters.get("relation"))


def _overview(db: Database, request: Request) -> object:
    return overview(db, 12)


def _search(db: Database, request: Request) -> object:
    matches = entities.search(db, request.text("q"), 10)
    names = Counter(match.entity.name for match in matches)
    hints = facts.telling_facts(db, [match.entity.id for match in matches if names[match.entity.name] > 1])
    return [vars(match) | {"hint": hints.get(match.entity.id)} for match in matches]


def _entity(db: Database, request: Request) -> object:
    entity = entities.find_entity(db, request.text("id"))
    if entity is None:
        raise NotFound("The graph has no entity with this id. Its documents may have been removed.")
    return {
        "entity": entity,
        "groups": facts.fact_groups(db, entity.id, request.filter, _FACTS_AT_FIRST),
        "links": entities.concept_links_of(db, entity.id, _FACTS_A_PAGE),
    }


def _group(db: Database, request: Request) -> object:
    incoming = bool(request.number("incoming"))
    return facts.facts_in_group(
        db, request.text("id"), incoming, request.filter, request.offset, _FACTS_A_PAGE
    )


def _neighbours(db: Database, request: Request) -> object:
    limit = _EDGES_A_CLICK * max(1, int(request.number("clicks")))
    entity_id = request.text("id")
    groups = facts.fact_groups(db, entity_id, request.filter, limit, entities_only=True)
    found = [fact for group in groups for fact in group.facts]
    centre: facts.End | None
    if found:
        centre = found[0].subject if found[0].subject.id == entity_id else found[0].object
    else:
        centre = facts.ends_by_id(db, [entity_id]).get(entity_id)
    return {"centre": centre, "facts": found, "total": sum(group.total for group in groups)}


def _map(db: Database, request: Request) -> object:
    """What to draw before an entity is chosen."""
    if request.filter.predicate is None:
        ids = [entity.id for entity in entities.most_mentioned(db, _ENTITIES_ON_THE_MAP)]
        if found := facts.facts_among(db, ids, request.filter, _FACTS_A_PAGE):
            return {"facts": found, "caption": "Facts among the most mentioned entities"}
    found = facts.best_facts(db, request.filter, 0, _ENTITIES_ON_THE_MAP)
    return {"facts": [fact for fact in found if fact.object.id], "caption": "The most confident facts"}


def _facts(db: Database, request: Request) -> object:
    return facts.best_facts(db, request.filter, request.offset, _FACTS_A_PAGE)


def _conflicts(db: Database, request: Request) -> object:
    return facts.conflicting_facts(db, request.filter, request.offset, _FACTS_A_PAGE)


def _fact(db: Database, request: Request) -> object:
    fact = facts.find_fact(db, request.text("id"))
    if fact is None:
        raise NotFound("The graph has no fact with this id. A later build may have removed it.")
    relation = db.schema.relations[fact.predicate]
    return {"fact": fact, "meaning": relation.description, "rivals": facts.rivals_of(db, fact, _FACTS_A_PAGE)}


def _evidence(db: Database, request: Request) -> object:
    whole = bool(request.number("whole"))
    return sources.evidence_for(
        db, request.text("id"), request.offset, 1 if whole else _PASSAGES_A_PAGE, whole
    )


def _mentions(db: Database, request: Request) -> object:
    return sources.mentions_of(db, request.text("id"), request.offset, 2 * _PASSAGES_A_PAGE)


def _merges(db: Database, request: Request) -> object:
    merges, kinds = entities.merges_of(db, request.text("id"), _FACTS_A_PAGE)
    titles = sources.titles_of(
        db, {doc_id for merge in merges for doc_id in (merge.doc_id, merge.other_doc_id)}
    )
    return {"merges": merges, "total": kinds, "titles": list(titles.items())}


ROUTES: dict[str, Callable[[Database, Request], object]] = {
    "/api/overview": _overview,
    "/api/search": _search,
    "/api/entity": _entity,
    "/api/group": _group,
    "/api/neighbours": _neighbours,
    "/api/map": _map,
    "/api/facts": _facts,
    "/api/conflicts": _conflicts,
    "/api/fact": _fact,
    "/api/evidence": _evidence,
    "/api/mentions": _mentions,
    "/api/merges": _merges,
}
