"""Tries described relations on some documents: what a build would find, and what it would just miss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kgpipe.errors import KgpipeError
from kgpipe.extract.described.examples import LEAST_SCORE
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.facts.amounts import stored_datatype
from kgpipe.facts.claims import find_claims
from kgpipe.records import ASSERTED, Document, Extraction, Mention
from kgpipe.serve.browse.database import Database, one_of
from kgpipe.text.printing import value_in_words

if TYPE_CHECKING:
    from kgpipe.extract.claims.reader import ClaimReader

Sample = tuple[Document, Sequence[Mention]]

UNDER_THRESHOLD, NOT_PICKED = "under the threshold", "not picked as a candidate"


@dataclass(frozen=True)
class Finding:
    predicate: str
    subject: str
    object: str
    confidence: float
    missed: str | None  # why a build would make no fact of it
    ended: bool
    valid_from: str | None
    valid_to: str | None
    doc_id: str
    text: str  # its evidence


def sample_graph(db: Database, limit: int, containing: str) -> list[Sample]:
    """The same documents every time, so that two wordings can be compared."""
    if db.snapshot.manifest.get("export", {}).get("no_text"):
        raise KgpipeError(f"The graph in {db.snapshot.location} has no texts. Name the --output of a build.")
    chosen = "SELECT doc_id FROM documents WHERE $1 = '' OR contains(lower(text), lower($1))"
    ids = [doc_id for (doc_id,) in db.rows(f"{chosen} ORDER BY md5(doc_id) LIMIT $2", containing, limit)]
    mentions: dict[str, list[Mention]] = {doc_id: [] for doc_id in ids}
    test = one_of("doc_id", ids)
    for doc_id, *mention in db.rows(
        f'SELECT doc_id, start, "end", text, type, cluster FROM mentions WHERE {test} ORDER BY 2, 3', *ids
    ):
        mentions[doc_id].append(Mention(*mention))
    rows = db.rows(f"SELECT doc_id, source, text, date, flags FROM documents WHERE {test} ORDER BY 1", *ids)
    return [
        (Document(doc_id, source, text, date=date, flags=tuple(flags)), mentions[doc_id])
        for doc_id, source, text, date, flags in rows
    ]


def try_relations(
    reader: "ClaimReader", relations: RelationSet, names: Sequence[str], sample: Sample
) -> Iterator[Finding]:
    """It reads twice: as a build does, and then with many more candidates and a lower cut."""
    (document, mentions), thresholds = sample, relations.thresholds()
    wordings = [relations.wordings[name] for name in names]

    def key(predicate: str, *ends: int) -> tuple[object, ...]:
        return predicate, *(sorted(ends) if relations.wordings[predicate].symmetric else ends)

    usual, wider = (
        {key(r.predicate, r.subject_cluster, r.object_cluster): r for r in found}
        for found in (
            reader.read(document.text, mentions, wordings),
            reader.read(document.text, mentions, wordings, floor=LEAST_SCORE, thorough=True),
        )
    )
    called = {m.cluster: m.text for m in sorted(mentions, key=lambda m: (len(m.text), -m.start))}
    extraction = Extraction(tuple(mentions), tuple((wider | usual).values()))
    for claim in find_claims(document, extraction, relations.schema):
        missed = None
        if claim.status not in ASSERTED:
            missed = claim.status.replace("_", " ")
        elif claim.confidence < thresholds[claim.predicate]:
            missed = UNDER_THRESHOLD
        elif key(claim.predicate, claim.subject_cluster, claim.object_cluster) not in usual:
            missed = NOT_PICKED
        value, currency = claim.object_value, stored_datatype(claim.object_datatype)[1]
        yield Finding(
            claim.predicate,
            called[claim.subject_cluster],
            value_in_words(value, currency) if value else called[claim.object_cluster],
            claim.confidence,
            missed,
            claim.status == "ended",
            claim.valid_from,
            claim.valid_to,
            document.doc_id,
            " … ".join(" ".join(document.text[start:end].split()) for start, end in sorted(claim.spans)),
        )
