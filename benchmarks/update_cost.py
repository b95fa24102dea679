"""What an update costs beside a full build: `python benchmarks/update_cost.py CORPUS.jsonl.gz ...`.

Each paragraph of the corpus becomes a document. Short documents are the hard case, since the model's share of
a build is then least. Every 101st is held back for the update, so that it is like the rest.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from harness import read_texts, run_python, write_corpus

_LEAST_CHARACTERS = 200


def paragraphs(paths: Sequence[Path]) -> Iterator[str]:
    seen = set()
    for text in read_texts(paths):
        for paragraph in text.splitlines():
            if len(paragraph) >= _LEAST_CHARACTERS and paragraph not in seen:
                seen.add(paragraph)
                yield paragraph


def build(label: str, folder: Path) -> float:
    cost = run_python(
        "-m", "kgpipe", "build", "--input", folder / "corpus", "--output", folder / "kg", "--prune"
    )
    report = json.loads((folder / "kg" / "report.json").read_text())
    print(
        f"{label:<12}{cost.processor_seconds:7.1f} CPU s  {cost.megabytes:5.0f} MB  "
        f"{report['extraction']['extracted']:6,} extracted  {report['status']}  {report['stage_seconds']}",
        flush=True,
    )
    return cost.processor_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path, help="documents, as for --input")
    parser.add_argument("--documents", type=int, default=5_000)
    parser.add_argument("--keep", type=Path, help="a new folder in which to build, and leave the graph")
    flags = parser.parse_args()
    wanted = flags.documents + flags.documents // 100
    texts = list(islice(paragraphs(flags.corpus), wanted))
    if len(texts) < wanted:
        parser.error(f"the corpus has {len(texts):,} paragraphs, and {wanted:,} are needed")
    print(f"{flags.documents:,} documents of {sum(map(len, texts)) // wanted} characters on average")
    added = texts[100::101]
    del texts[100::101]
    share = sum(map(len, added)) / sum(map(len, texts))
    print(f"The added 1% of documents has {share:.1%} as much text")
    with tempfile.TemporaryDirectory() as scratch:
        folder = flags.keep or Path(scratch)
        (folder / "corpus").mkdir(parents=True)
        write_corpus(folder / "corpus/first.jsonl", texts)
        full = build("full build", folder)
        write_corpus(folder / "corpus/second.jsonl", added, flags.documents)
        update, idle = build("1% added", folder), build("no change", folder)
    print(f"Net of an idle run, the update costs {(update - idle) / (full - idle):.1%} of a build.")


if __name__ == "__main__":
    main()
