"""How much of their relation F1 labelled documents keep when they are joined into long ones.

python benchmarks/long_documents.py LABELS [--start N] [--model fast]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from kgpipe import Extractor, Mention, Relation
from kgpipe.evaluation.extraction import as_built, score_extractions
from kgpipe.labelled.document import LabelledDocument
from kgpipe.labelled.readers import read_labelled

JOINED = 20


def join(documents: list[LabelledDocument], separator: str) -> LabelledDocument:
    mentions: list[Mention] = []
    relations: list[Relation] = []
    offset = first = 0
    for document in documents:
        mentions += [
            replace(m, start=m.start + offset, end=m.end + offset, cluster=m.cluster + first)
            for m in document.mentions
        ]
        relations += [
            Relation(r.subject_cluster + first, r.predicate, r.object_cluster + first, 1.0, ())
            for r in document.relations or ()
        ]
        offset += len(document.text) + len(separator)
        first = max(mention.cluster for mention in mentions) + 1
    text = separator.join(document.text for document in documents)
    return LabelledDocument(documents[0].doc_id, text, tuple(mentions), tuple(relations))


def measure(extractor: Extractor, documents: list[LabelledDocument]) -> tuple[float, int]:
    """Lenient relation F1, and the tokens read."""
    found = extractor.extract([document.text for document in documents])
    kept = (as_built(extraction, extractor.schema, extractor.min_confidence) for extraction in found)
    return score_extractions(documents, kept)["lenient_f1"] or 0, sum(
        extraction.tokens for extraction in found
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--start", type=int)
    parser.add_argument("--model", default="fast")
    args = parser.parse_args()
    documents, extractor = read_labelled(args.labels)[args.start :], Extractor(args.model)
    alone, tokens_alone = measure(extractor, documents)
    print(f"alone: F1 {alone:.1f}")
    for name, separator in (("as paragraphs", "\n\n"), ("in one paragraph", " ")):
        joined = [join(documents[n : n + JOINED], separator) for n in range(0, len(documents), JOINED)]
        f1, tokens = measure(extractor, joined)
        print(
            f"joined {name}: F1 {f1:.1f}, {f1 / alone:.0%} kept, {tokens / tokens_alone:.2f} times the tokens"
        )


if __name__ == "__main__":
    main()
