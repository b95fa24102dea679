"""The questions that the page asks about a graph. They are internal, and change with the page."""

from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

from kgpipe.serve.browse import entities, facts, merges, sources, withheld
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.overview import overview
from kgpipe.serve.explorer.request import NotFound, Request, Routes

if TYPE_CHECKING:
    from kgpipe.serve.retrieval import Retrieval

_FACTS_AT_FIRST = 60
_FACTS_A_PAGE = 50
_PASSAGES_A_PAGE = 5
_CARDS_A_PAGE = 10
_MATCHES = 10
_PATHS = 3
_EDGES_A_CLICK = 18
_ENTITIES_ON_THE_MAP = 30


def _version(db: Database, request: Request) -> object:
    return db.version


def _overview(db: Database, request: Request) -> object:
    only = request.filter(db)
    return vars(overview(db, 12, only)) | {
        "withheld": withheld.count_withheld(db, None, only),
        "location": db.snapshot.location,
    }


def _search(db: Database, request: Request) -> object:
    matches = entities.search(db, request.text("q"), request.limit(_MATCHES))
    names = Counter(match.entity.name for match in matches)
    hints = facts.telling_facts(db, [match.entity.id for match in matches if names[match.entity.name] > 1])
    return [vars(match) | {"hint": hints.get(match.entity.id)} for match in matches]


def _known(db: Database, entity_id: str) -> entities.Entity:
    if entity := entities.find_entity(db, entity_id):
        return entity
    raise NotFound("The graph has no entity with this id. Its documents may have been removed.")


def _entity(db: Database, request: Request) -> object:
    entity, only = _known(db, request.text("id")), request.filter(db)
    return {
        "entity": entity,
        "groups": facts.fact_groups(db, entity.id, only, _FACTS_AT_FIRST, every_group=True),
        "links": entities.concept_links_of(db, entity.id, _FACTS_A_PAGE),
        "dated": facts.timeline(db, entity.id, only, 0, 0)[1],
        "withheld": withheld.count_withheld(db, entity.id, only),
    }


def _group(db: Database, request: Request) -> object:
    incoming, only = bool(request.number("incoming")), request.filter(db)
    return facts.facts_in_group(db, request.text("id"), incoming, only, request.offset, _FACTS_A_PAGE)


def _timeline(db: Database, request: Request) -> object:
    return facts.timeline(db, request.text("id"), request.filter(db), request.offset, _FACTS_A_PAGE)[0]


def _withheld(db: Database, request: Request) -> object:
    entity_id, only = request.optional("id"), request.filter(db)
    return withheld.withheld_claims(db, entity_id, only, request.offset, _CARDS_A_PAGE)[0]


def _neighbours(db: Database, request: Request) -> object:
    """Its centre has another id than was asked for, if that entity has since been merged."""
    if not (entity := entities.find_entity(db, request.text("id"))):
        return {"centre": None}
    limit = request.limit(_EDGES_A_CLICK)
    groups = facts.fact_groups(db, entity.id, request.filter(db), limit, entities_only=True)
    return {
        "centre": facts.End(entity.id, entity.name, entity.kind),
        "facts": [fact for group in groups for fact in group.facts],
        "total": sum(group.total for group in groups),
    }


def _map(db: Database, request: Request) -> object:
    """What to draw before an entity is chosen, the best first. Beside a list, it is that list's start."""
    only = request.filter(db)
    if request.optional("tab") == "conflicts":
        return {
            "facts": facts.conflicting_facts(db, only, 0, _FACTS_A_PAGE),
            "caption": "The first conflicts",
        }
    if only.predicate is None:
        ids = [entity.id for entity in entities.most_mentioned(db, _ENTITIES_ON_THE_MAP)]
        if found := facts.facts_among(db, ids, only, _FACTS_A_PAGE):
            return {"facts": found, "caption": "Facts among the most mentioned entities"}
    return {"facts": facts.best_facts(db, only, 0, _FACTS_A_PAGE), "caption": "The most telling facts"}


def _facts(db: Database, request: Request) -> object:
    return facts.best_facts(db, request.filter(db), request.offset, _FACTS_A_PAGE)


def _conflicts(db: Database, request: Request) -> object:
    return facts.conflicting_facts(db, request.filter(db), request.offset, _FACTS_A_PAGE)


def _fact(db: Database, request: Request) -> object:
    fact = facts.find_fact(db, request.text("id"))
    if fact is None:
        raise NotFound("The graph has no fact with this id. A later build may have removed it.")
    relation = db.schema.relations[fact.predicate]
    return {"fact": fact, "meaning": relation.description, "rivals": facts.rivals_of(db, fact, _FACTS_A_PAGE)}


def _evidence(db: Database, request: Request) -> object:
    whole = request.optional("whole")
    passages = sources.evidence_for(db, request.text("id"), request.offset, _PASSAGES_A_PAGE, whole)
    if whole and not passages:
        raise NotFound("This document no longer states the fact.")
    return passages


def _mentions(db: Database, request: Request) -> object:
    return sources.mentions_of(db, request.text("id"), request.offset, _CARDS_A_PAGE)


def _document(db: Database, request: Request) -> object:
    if passage := sources.whole_document(db, request.text("id"), request.optional("entity")):
        return passage
    raise NotFound("The graph has no document with this id. A later build may have removed it.")


def _stated(db: Database, request: Request) -> object:
    found, total = facts.facts_of_document(db, request.text("id"), request.offset, _FACTS_A_PAGE)
    return {"facts": found, "total": total}


def _aliases(db: Database, request: Request) -> object:
    return merges.aliases_of(db, _known(db, request.text("id")))


def _merges(db: Database, request: Request) -> object:
    steps, total = merges.steps_of(db, request.text("id"), request.offset, _CARDS_A_PAGE)
    return {"merges": _with_passages(db, steps), "total": total}


def _merge(db: Database, request: Request) -> object:
    return _with_passages(db, [requested_step(db, request)])[0]


def requested_step(db: Database, request: Request) -> merges.Step:
    one = request.text("doc"), int(request.number("cluster"))
    other = request.text("other_doc"), int(request.number("other_cluster"))
    if step := merges.find_step(db, *one, *other):
        return step
    raise NotFound("The graph has no such merge. A later build may have undone it.")


def _with_passages(db: Database, steps: list[merges.Step]) -> list[object]:
    sides = [(side.doc_id, side.cluster) for step in steps for side in (step.one, step.other)]
    passages = sources.cluster_passages(db, sides)
    return [vars(step) | {"passages": passages[2 * n : 2 * n + 2]} for n, step in enumerate(steps)]


@lru_cache(maxsize=1)
def _retrieval(db: Database) -> "Retrieval":
    from kgpipe.serve.retrieval import Retrieval  # slow to import, and most visits never need it

    return Retrieval(db.snapshot, database=db)


def _answers(db: Database, request: Request) -> object:
    hits = _retrieval(db).search(request.text("q"), _CARDS_A_PAGE)
    links = [link for hit in hits for link in hit.chain]
    return {"hits": hits, "facts": facts.facts_by_id(db, {link.fact.fact_id for link in links if link.fact})}


def _paths(db: Database, request: Request) -> object:
    first, last = _known(db, request.text("id")), _known(db, request.text("to"))
    paths = _retrieval(db).paths_between(first, last, _PATHS)
    ids = {step.fact_id for path in paths for step in path.steps if step.fact_id}
    return {"first": first, "last": last, "paths": paths, "facts": facts.facts_by_id(db, ids)}


ROUTES: Routes = {
    "/api/version": _version,
    "/api/overview": _overview,
    "/api/search": _search,
    "/api/entity": _entity,
    "/api/group": _group,
    "/api/timeline": _timeline,
    "/api/withheld": _withheld,
    "/api/neighbours": _neighbours,
    "/api/map": _map,
    "/api/facts": _facts,
    "/api/conflicts": _conflicts,
    "/api/fact": _fact,
    "/api/evidence": _evidence,
    "/api/mentions": _mentions,
    "/api/document": _document,
    "/api/stated": _stated,
    "/api/aliases": _aliases,
    "/api/merges": _merges,
    "/api/merge": _merge,
    "/api/answers": _answers,
    "/api/paths": _paths,
}
