"""The text behind facts and entities."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kgpipe.records import Span
from kgpipe.serve.browse.database import Database, one_of
from kgpipe.serve.browse.passages import Piece, highlighted, quotation

_CONTEXT = 110


@dataclass(frozen=True)
class Source:
    doc_id: str
    source: str
    title: str | None
    url: str | None
    date: str | None


@dataclass(frozen=True)
class Quote:
    text: str
    document: Source


@dataclass(frozen=True)
class Passage:
    document: Source
    pieces: list[Piece]
    confidence: float | None = None


def best_quotes(db: Database, fact_ids: Collection[str]) -> dict[str, Quote]:
    """Each fact's most confident evidence. One that a correction added has none."""
    rows = db.rows(
        f"""SELECT fact_id, doc_id, spans FROM evidence WHERE {one_of("fact_id", fact_ids)}
            QUALIFY row_number() OVER (PARTITION BY fact_id ORDER BY confidence DESC, doc_id, spans) = 1""",
        *fact_ids,
    )
    return dict(zip((row[0] for row in rows), quotes_of(db, [row[1:] for row in rows]), strict=True))


def quotes_of(db: Database, places: Sequence[tuple[Any, ...]]) -> list[Quote]:
    """Each place is a document's id and some spans."""
    documents = _documents(db, {doc_id for doc_id, _ in places})
    return [
        Quote(quotation(documents[doc_id][1], _spans(spans)), documents[doc_id][0])
        for doc_id, spans in places
    ]


def evidence_for(
    db: Database, fact_id: str, offset: int, limit: int, whole: str | None = None
) -> list[Passage]:
    """One passage for each document that states the fact, the most confident first; or all of `whole`."""
    rows = db.rows(
        """SELECT doc_id, max(confidence), list(subject_cluster), list(object_cluster), flatten(list(spans))
           FROM evidence WHERE fact_id = ? AND doc_id = coalesce(?, doc_id)
           GROUP BY doc_id ORDER BY 2 DESC, doc_id LIMIT ? OFFSET ?""",
        *(fact_id, whole, limit, offset),
    )
    doc_ids = [row[0] for row in rows]
    documents, clusters = _documents(db, doc_ids), _cluster_spans(db, doc_ids)
    passages = []
    for doc_id, confidence, subjects, objects, spans in rows:
        source, text = documents[doc_id]
        mentions = {
            role: [span for cluster in numbers for span in clusters[doc_id, cluster]]
            for role, numbers in (("subject", subjects), ("object", objects))
        }
        pieces = highlighted(text, _spans(spans), mentions, len(text) if whole else _CONTEXT)
        passages.append(Passage(source, pieces, confidence))
    return passages


def mentions_of(db: Database, entity_id: str, offset: int, limit: int) -> list[Passage]:
    """The entity's first mention in each document, beginning with those that mention it most."""
    rows = db.rows(
        """SELECT doc_id, list({start: start, "end": "end"}) FROM mentions WHERE entity_id = ?
           GROUP BY doc_id ORDER BY count(*) DESC, doc_id LIMIT ? OFFSET ?""",
        *(entity_id, limit, offset),
    )
    documents = _documents(db, [doc_id for doc_id, _ in rows])
    return [
        Passage(
            documents[doc_id][0], highlighted(documents[doc_id][1], [], {"subject": _spans(spans)}, _CONTEXT)
        )
        for doc_id, spans in rows
    ]


def cluster_passages(db: Database, clusters: Sequence[tuple[str, int]]) -> list[Passage]:
    """The first mention of each cluster of a document."""
    doc_ids = {doc_id for doc_id, _ in clusters}
    documents, spans = _documents(db, doc_ids), _cluster_spans(db, doc_ids)
    return [
        Passage(
            documents[doc_id][0],
            highlighted(documents[doc_id][1], [], {"subject": spans[doc_id, n]}, _CONTEXT),
        )
        for doc_id, n in clusters
    ]


def whole_document(db: Database, doc_id: str, entity_id: str | None) -> Passage | None:
    """With the mentions of an entity marked."""
    if not (found := _documents(db, [doc_id])):
        return None
    source, text = found[doc_id]
    rows = db.rows('SELECT start, "end" FROM mentions WHERE doc_id = ? AND entity_id = ?', doc_id, entity_id)
    mentions = {"subject": [Span(*row) for row in rows]}
    return Passage(source, highlighted(text, [], mentions, len(text)) if rows else [Piece(text)])


def sources_of(db: Database, doc_ids: Collection[str]) -> dict[str, Source]:
    sql = f"SELECT doc_id, source, title, url, date FROM documents WHERE {one_of('doc_id', doc_ids)}"
    return {row[0]: Source(*row) for row in db.rows(sql, *doc_ids)}


def _cluster_spans(db: Database, doc_ids: Collection[str]) -> dict[tuple[str, int], list[Span]]:
    clusters = defaultdict(list)
    for doc_id, cluster, start, end in db.rows(
        f'SELECT doc_id, cluster, start, "end" FROM mentions WHERE {one_of("doc_id", doc_ids)}', *doc_ids
    ):
        clusters[doc_id, cluster].append(Span(start, end))
    return clusters


def _documents(db: Database, doc_ids: Collection[str]) -> dict[str, tuple[Source, str]]:
    # Unlike IN, this test is applied before the other columns are read, so other texts are skipped.
    rows = db.rows(
        "SELECT doc_id, source, title, url, date, text FROM documents WHERE list_contains(?, doc_id)",
        list(doc_ids),
    )
    return {row[0]: (Source(*row[:-1]), row[-1]) for row in rows}


def _spans(structs: list[Mapping[str, int]]) -> list[Span]:
    return [Span(**struct) for struct in structs]
