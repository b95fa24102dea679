"""What a large catalogue adds to the memory of a build with one worker.

    python benchmarks/catalogue_memory.py examples/ [--entries 5000000]

The documents are built without a catalogue, then with a synthetic one in CSV, then linked again with the
stored copy. Its entries are people, firms and towns with descriptions, and a quarter have an alias. One in a
thousand is a namesake of an entity of the documents, so that the join has work to do.
"""

import argparse
import csv
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from harness import Build, read_texts, run_build, size_of, write_corpus

from kgpipe import Graph

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
_WORDS = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=2)]
_FORMS = (
    ("{} {}", "person", "Danish painter and writer"),
    ("{} {}", "person", "footballer from Brazil"),
    ("{} {} Holdings Ltd", "organization", "maker of pumps in Leeds"),
    ("{}-{}", "place", "town in Peru"),
)
_NAMESAKES = 1000  # one entry in so many


def synthetic_entries(count: int, known: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for number in range(count):
        form, kind, description = _FORMS[number % len(_FORMS)]
        first, second = _WORDS[number % len(_WORDS)], _WORDS[number // len(_WORDS) % len(_WORDS)]
        name = form.format(first, second) if number % _NAMESAKES else known[number // _NAMESAKES % len(known)]
        alias = "" if number % len(_FORMS) else f"{first[0]}. {second}"
        yield f"urn:example:{number}", name, alias, kind, description


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+", type=Path, help="documents, as for --input")
    parser.add_argument("--entries", type=int, default=5_000_000)
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = write_corpus(folder / "corpus.jsonl", read_texts(args.corpus))

        def build(label: str, graph: str, *flags: str) -> Build:
            built = run_build(corpus, folder / graph, "--direct_num_workers=1", *flags)
            print(
                f"{label}: {built.megabytes:,.0f} MB, {built.processor_seconds:.0f} processor s", flush=True
            )
            return built

        plain = build("no catalogue", "plain")
        known = Graph(folder / "plain").table("entities")["name"].to_pylist()
        with (catalogue := folder / "catalogue.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("id", "name", "aliases", "type", "description"))
            writer.writerows(synthetic_entries(args.entries, sorted(known)))
        first = build(f"{args.entries:,} entries, filed and joined", "kg", "--catalogue", str(catalogue))
        stored = size_of((folder / "kg" / "catalogues").rglob("*"))
        build("linked again with the stored copy", "kg", "--link_threshold=0.6")
        print(
            f"added at the peak: {first.megabytes - plain.megabytes:,.0f} MB; "
            f"{size_of([catalogue]) / 1e6:,.0f} MB of CSV, {stored / 1e6:,.0f} MB stored, "
            f"{first.report['rows']['catalogue_matches']:,} entries considered"
        )


if __name__ == "__main__":
    main()
