"""What a graph knows about an entity, as plain data: for `show --format json`, and for agents."""

from dataclasses import asdict
from typing import Any

from kgpipe.serve.browse import entities
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.browse.facts import Filter, fact_groups
from kgpipe.serve.browse.sources import Quote, best_quotes, mentions_of
from kgpipe.serve.browse.withheld import withheld_claims

_LIST_LENGTH = 10
_MENTIONS = 3


def entity_report(db: Database, entity: Entity, only: Filter, limit: int) -> dict[str, Any]:
    groups = fact_groups(db, entity.id, only, limit)
    facts = [fact for _, fact in sorted(pair for g in groups for pair in zip(g.ranks, g.facts, strict=True))]
    quotes = best_quotes(db, [fact.id for fact in facts])
    return asdict(entity) | {
        "job_titles": entities.job_titles_of(db, entity.id, _LIST_LENGTH),
        "fact_count": sum(group.total for group in groups),
        "facts": [asdict(fact) | _cited(quotes.get(fact.id)) for fact in facts],
        "withheld": [
            {key: value for key, value in asdict(claim).items() if key != "quote"} | _cited(claim.quote)
            for claim in withheld_claims(db, entity.id, only, 0, _LIST_LENGTH)[0]
        ],
        "mentions": [
            {"text": "".join(piece.text for piece in passage.pieces)} | asdict(passage.document)
            for passage in mentions_of(db, entity.id, 0, _MENTIONS)
        ],
        "merges": [asdict(merge) for merge in entities.merges_of(db, entity.id, _LIST_LENGTH)[0]],
        "related": [asdict(link) for link in entities.concept_links_of(db, entity.id, _LIST_LENGTH)],
    }


def _cited(quote: Quote | None) -> dict[str, Any]:
    return {"sentence": quote.text} | asdict(quote.document) if quote else {"sentence": None, "doc_id": None}
