"""A whole build of many articles, with recorded extractions standing in for the model.

    python benchmarks/large_build.py PARAGRAPHS.jsonl.gz [--articles 5000 50000]

The model reads the paragraphs once. Each article joins some of them, and most have their names respelled,
so that the number of entities grows with the corpus while a few are everywhere. After each build, 1% more
articles are added, and then a run changes nothing.
"""

import argparse
import pickle
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from harness import build_with_timers, read_texts, run_build, size_of, stored_files, write_corpus

from kgpipe import Extractor
from kgpipe.records import Extraction, Mention, Relation, Span

_SPELLINGS = 1_000  # of each name; the one of rank r is chosen in proportion to 1/r
_REPLAY = "--replay"

Recording = dict[str, Extraction]  # by a paragraph's outline


@cache
def _cipher(number: int) -> dict[int, int]:
    """Vowels stay vowels, so that a name still looks like one."""
    shuffler = random.Random(number)
    table: dict[int, int] = {}
    for letters in ("aeiou", "bcdfghklmnprstvwz"):
        table |= str.maketrans(letters, "".join(shuffler.sample(letters, len(letters))))
    return table if number else {}


_BLANK = str.maketrans("aeioubcdfghklmnprstvwz", "a" * 5 + "b" * 17)


def outline(paragraph: str) -> str:
    """The same however its names are spelled."""
    return paragraph.translate(_BLANK)


def make_articles(
    paragraphs: Sequence[str], names: Sequence[list[Span]], count: int, size: int
) -> Iterator[str]:
    chooser = random.Random(0)
    for _ in range(count):
        parts = []
        for index in chooser.choices(range(len(paragraphs)), k=size):
            text, cipher = paragraphs[index], _cipher(int(_SPELLINGS ** chooser.random()) - 1)
            for start, end in names[index]:
                text = text[:start] + text[start:end].translate(cipher) + text[end:]
            parts.append(text)
        yield "\n".join(parts)


def replay(recording: Recording, article: str) -> Extraction:
    mentions: list[Mention] = []
    relations: list[Relation] = []
    offset = clusters = 0
    for paragraph in article.split("\n"):
        found = recording[outline(paragraph)]
        mentions += [
            Mention(
                m.start + offset, m.end + offset, paragraph[m.start : m.end], m.type, m.cluster + clusters
            )
            for m in found.mentions
        ]
        relations += [
            replace(
                r,
                subject_cluster=r.subject_cluster + clusters,
                object_cluster=r.object_cluster + clusters,
                spans=tuple(Span(start + offset, end + offset) for start, end in r.spans),
            )
            for r in found.relations
        ]
        offset += len(paragraph) + 1
        clusters += len({mention.cluster for mention in found.mentions})
    return Extraction(tuple(mentions), tuple(relations))


def build_from_recording(path: str, *flags: str) -> int:
    recording = pickle.loads(Path(path).read_bytes())
    Extractor.extract = lambda self, texts: [replay(recording, text) for text in texts]  # type: ignore[method-assign]
    return build_with_timers(*flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+", type=Path, help="documents, as for --input")
    parser.add_argument("--articles", type=int, nargs="+", default=[50_000])
    parser.add_argument("--keep", type=Path, help="a new folder in which to build, and leave the graphs")
    parser.add_argument("--paragraphs", type=int, default=10, help="in an article")
    parser.add_argument(
        "--recorded", type=int, default=4_400, help="the most paragraphs that the model reads"
    )
    flags = parser.parse_args()
    paragraphs = [" ".join(text.split()) for text in islice(read_texts(flags.corpus), flags.recorded)]
    extractor = Extractor(device="cpu")
    extractions = extractor.extract(paragraphs)
    respelled = {
        name for name, kind in extractor.schema.types.items() if kind.kind != "place" and not kind.is_literal
    }
    names = [[Span(m.start, m.end) for m in found.mentions if m.type in respelled] for found in extractions]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := flags.keep or Path(scratch)).mkdir(exist_ok=True)
        recording = folder / "recording"
        recording.write_bytes(pickle.dumps(dict(zip(map(outline, paragraphs), extractions, strict=True))))
        for count in flags.articles:
            articles = make_articles(paragraphs, names, count + count // 100, flags.paragraphs)
            measure(articles, count, folder / str(count), recording)


def measure(articles: Iterator[str], count: int, folder: Path, recording: Path) -> None:
    (corpus := folder / "corpus").mkdir(parents=True)
    for label in ("full build", "1% added", "no change"):
        if label != "no change":
            first = 0 if label == "full build" else count
            write_corpus(corpus / f"{first}.jsonl", islice(articles, count), first)
        before = stored_files(folder / "kg")
        built = run_build(corpus, folder / "kg", "--prune", launcher=(__file__, _REPLAY, recording))
        spilled, written = built.report["spilled"], size_of(stored_files(folder / "kg") - before)
        print(f"{label}: " + ", ".join(f"{rows:,} {table}" for table, rows in built.report["rows"].items()))
        read = size_of(corpus.iterdir())
        print(
            f"  {read / 1e6:,.1f} MB of input, {written / 1e6:,.1f} MB written; at the peak "
            f"{built.megabytes:,.0f} MB of memory and {built.temporary_megabytes:,.0f} MB of temporary disk\n"
            f"  {spilled['rows']:,} rows and {spilled['bytes'] / 1e6:,.0f} MB shuffled, "
            f"{built.side_input_bytes / 1e3:,.0f} kB of side input\n"
            f"  {built.seconds:.1f} s, {built.processor_seconds:.1f} processor s\n"
            f"  seconds by stage: {built.report['stage_seconds']}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == [_REPLAY]:
        sys.exit(build_from_recording(*sys.argv[2:]))
    main()
