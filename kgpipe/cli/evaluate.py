"""`kgpipe evaluate WHAT`."""

from kgpipe.cli.main import Parser, dispatch

TARGETS = {
    "extraction": "mentions, coreference, relations, evidence and confidence, against labelled documents",
    "linking": "cross-document entity linking, beside two baselines",
    "search": "the recall of a graph's search, beside BM25 and an embedder",
    "chains": "the size and lexical diversity of a corpus's or a graph's coreference chains",
}


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe evaluate", "Score a stage of the pipeline.")
    return dispatch(parser, TARGETS, "kgpipe.cli.evaluate_", argv)
