"""What one document adds to the `mentions` table."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from kgpipe.records import Document, Extraction
from kgpipe.store.tables import table_schema

_COLUMNS = ("doc_id", "start", "end", "text", "type", "cluster", "job_titles")


def mention_rows(document: Document, extraction: Extraction, min_confidence: float) -> list[tuple[Any, ...]]:
    """A job title goes to the nearest mention of its bearer."""
    titles = defaultdict(list)
    for title in () if "other_language" in document.flags else extraction.job_titles:
        if title.confidence >= min_confidence:
            bearers = (mention for mention in extraction.mentions if mention.cluster == title.cluster)
            nearest = min(bearers, key=lambda m: max(m.start - title.end, title.start - m.end))
            words = " ".join(document.text[title.start : title.end].split())
            titles[nearest.start].append(f"former {words}" if title.ended else words)
    return [
        (document.doc_id, m.start, m.end, m.text, m.type, m.cluster, titles.get(m.start, []))
        for m in extraction.mentions
    ]


def mentions_table(rows: list[tuple[Any, ...]]) -> pa.Table:
    """Without the entities' ids, which linking gives."""
    types = table_schema("mentions")
    return pa.table(
        {name: pa.array([row[i] for row in rows], types.field(name).type) for i, name in enumerate(_COLUMNS)}
    )
