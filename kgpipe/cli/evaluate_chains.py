"""`kgpipe evaluate chains FOLDER`."""

import json
from pathlib import Path

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError

_COUNTS = {
    "topics": "topics",
    "subtopics": "subtopics",
    "documents": "documents",
    "documents_with_mentions": "  with mentions",
    "tokens": "tokens",
    "mentions": "mentions",
    "event_mentions": "  of events",
    "entity_mentions": "  of entities",
    "chains": "chains",
    "singletons": "  singletons",
}
_MEASURES = {
    "average_chain_size": ("average chain size", ".2f"),
    "unique_head_lemmas": ("unique head lemmas in a chain", ".2f"),
    "phrasing_diversity": ("phrasing diversity, by mention", ".2f"),
    "phrasing_diversity_unweighted": ("phrasing diversity, by chain", ".2f"),
    "same_lemma_conll_f1": ("same-head-lemma CoNLL F1", ".1f"),
}


def main(argv: list[str]) -> int:
    parser = Parser(
        "kgpipe evaluate chains",
        "The size and lexical diversity of coreference chains, after Zhukova, Hamborg and Gipp (2022).",
    )
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="a built graph, or a folder or archive with ECB+, NewsWCL50 or a corpus in their format",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object of plain numbers")
    arguments = parser.parse_args(argv)
    statistics = _measure(arguments.folder.expanduser())
    print(json.dumps(statistics, indent=2) if arguments.json else _table(statistics))
    return 0


def _measure(folder: Path) -> dict[str, float]:
    from kgpipe.evaluation.corpora.cdcr import is_cdcr, read_cdcr
    from kgpipe.evaluation.metrics.chain_statistics import chain_statistics
    from kgpipe.graph_layout import MANIFEST

    if (folder / MANIFEST).is_file() and not is_cdcr(folder):
        from kgpipe.evaluation.graph_chains import graph_mentions
        from kgpipe.serve.graph import Graph

        graph = Graph(folder)
        documents = graph.table("documents", ["doc_id"]).num_rows
        return {"documents": documents} | chain_statistics(graph_mentions(graph))
    if not folder.exists():
        raise KgpipeError(f"{folder} does not exist. Name a built graph, or a corpus's folder or archive.")
    corpus = read_cdcr(folder)
    sizes = {"documents": len(corpus.documents.keys() | {mention.doc_id for mention in corpus.mentions})}
    if corpus.documents:
        sizes["tokens"] = sum(
            len(words) for document in corpus.documents.values() for words in document.sentences
        )
    return sizes | chain_statistics(corpus.mentions)


def _table(statistics: dict[str, float]) -> str:
    from kgpipe.evaluation.metrics.chain_statistics import WITHOUT_SINGLETONS

    lines = [f"{label:<32}{statistics[key]:>16,}" for key, label in _COUNTS.items() if key in statistics]
    lines += ["", f"{'':<32}{'with singletons':>16}{'without':>10}"]
    lines += [
        f"{label:<32}{statistics[key]:>16{style}}{statistics[key + WITHOUT_SINGLETONS]:>10{style}}"
        for key, (label, style) in _MEASURES.items()
    ]
    if found := statistics["heads_found_by_rule"]:
        lines += [
            "",
            f"No head is given for {found:,} of the mentions. There it is the verb that opens the phrase, or",
            "else the last word of its first noun group, and its lemma comes from a dictionary.",
        ]
    return "\n".join(lines)
