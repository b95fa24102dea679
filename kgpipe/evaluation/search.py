"""Recall of `Graph.search`, beside BM25 and an embedder alone."""

import html
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.search_questions import LabelledQuestion, TitledPassage
from kgpipe.link.concepts.encoder import embed_passage
from kgpipe.serve.search.candidates import Question
from kgpipe.serve.search.hits import search
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.progress import open_index
from kgpipe.serve.search.text_index import any_of, phrase_query
from kgpipe.serve.search.vectors import Vectors
from kgpipe.serve.snapshot import Snapshot

RANKS = (1, 2, 5, 10)

Retriever = Callable[[str, int], list[str]]  # the documents of the best passages for a question


class Case(NamedTuple):
    question: str
    supporting: list[set[str]]  # for each passage that is needed, the documents that are that passage


def _bare(text: str) -> str:
    return "".join(html.unescape(text).split())  # a build stores the characters, not their entities


def cases_in(index: Index, questions: Sequence[LabelledQuestion]) -> list[Case]:
    """A passage is matched by its text, with or without its title, and whatever its white space."""
    with index.snapshot.connect() as connection:
        documents = connection.execute("SELECT doc_id, text FROM documents").fetchall()
    by_text = defaultdict(set)
    for doc_id, text in documents:
        by_text[_bare(text)].add(doc_id)
    ids = {doc_id for doc_id, _ in documents}

    def find(wanted: TitledPassage | str) -> set[str]:
        if isinstance(wanted, str):
            found = {wanted} & ids
        else:
            with_title, without = (_bare(wanted.document(titles)) for titles in (True, False))
            found = by_text[with_title] or by_text[without]
        if not found:
            name = f"document {wanted!r}" if isinstance(wanted, str) else f"passage {wanted.title!r}"
            remedy = "" if isinstance(wanted, str) else " Build it from the file that --write_text writes."
            raise KgpipeError(f"{index.snapshot.location} lacks the supporting {name}.{remedy}")
        return found

    return [Case(question.text, list(map(find, question.supporting))) for question in questions]


def recall(cases: Sequence[Case], retrieve: Retriever) -> dict[str, Any]:
    """The share of a question's supporting passages among the first hits, averaged over questions."""
    shares = []
    for question, supporting in cases:
        found = retrieve(question, max(RANKS))
        shares.append([np.mean([not ids.isdisjoint(found[:rank]) for ids in supporting]) for rank in RANKS])
    return {
        f"recall@{rank}": 100 * float(share) for rank, share in zip(RANKS, np.mean(shares, 0), strict=True)
    }


def bm25(index: Index) -> Retriever:
    """Tantivy's, with the same passages, stemming and stop words as the search."""

    def retrieve(question: str, limit: int) -> list[str]:
        query = any_of(map(phrase_query, Question(question, index.text).terms))
        return [index.text.passage(address).doc_id for address in index.text.best(query, limit)]

    return retrieve


def embedder(index: Index, vectors: Vectors) -> Retriever:
    """The cosine of all-MiniLM-L6-v2's vectors, over the same passages."""

    def retrieve(question: str, limit: int) -> list[str]:
        return [
            index.text.passage(address).doc_id for address in vectors.nearest(embed_passage(question), limit)
        ]

    return retrieve


def walking(index: Index) -> Retriever:
    return lambda question, limit: [hit.doc_id for hit in search(index, question, limit)]


def evaluate_search(
    snapshot: Snapshot, questions: Sequence[LabelledQuestion], embeds: bool
) -> dict[str, Any]:
    index = open_index(snapshot)
    cases = cases_in(index, questions)
    systems = {"bm25": bm25(index), "search": walking(index)}
    if embeds and (embedded := open_index(snapshot, embedder=True)).vectors:
        systems |= {"embedder": embedder(embedded, embedded.vectors), "search --embedder": walking(embedded)}
    figures = {name: recall(cases, retrieve) for name, retrieve in systems.items()}
    return {"questions": len(cases), "passages": index.text.size, "systems": figures}
