"""What a year of nightly runs leaves on disk, beside a fresh build of the same corpus.

    python benchmarks/nights.py CORPUS.jsonl.gz [--nights 365] [--documents 4]

Each night adds a file of paragraphs, and every seventh takes an older file away.
"""

import argparse
import contextlib
import io
import json
import random
import sys
import tempfile
from itertools import islice
from pathlib import Path

from harness import size_of, stored_files, write_corpus
from update_cost import paragraphs

from kgpipe.cli.main import main as kgpipe


def build(corpus: Path, output: Path, model: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        flags = [f"--input={corpus}", f"--output={output}", f"--model={model}", "--direct_num_workers=1"]
        if code := kgpipe(["build", *flags, "--prune"]):
            sys.exit(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+", type=Path, help="documents, as for --input")
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--documents", type=int, default=4, help="a night")
    parser.add_argument("--model", default="fast")
    flags = parser.parse_args()
    texts, dice = paragraphs(flags.corpus), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        (corpus := Path(scratch, "corpus")).mkdir()
        for night in range(flags.nights):
            if night % 7 == 6:
                dice.choice(sorted(corpus.iterdir())).unlink()
            write_corpus(corpus / f"{night}.jsonl", islice(texts, flags.documents), night * flags.documents)
            build(corpus, Path(scratch, "nightly"), flags.model)
        build(corpus, Path(scratch, "fresh"), flags.model)
        for name in ("nightly", "fresh"):
            files, manifest = stored_files(Path(scratch, name)), Path(scratch, name, "manifest.json")
            snapshots = 1 + len(json.loads(manifest.read_bytes())["previous"])
            print(f"{name}: {len(files):,} files and {size_of(files) / 1e6:.2f} MB in {snapshots} snapshots")


if __name__ == "__main__":
    main()
