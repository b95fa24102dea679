"""What searching a graph costs: its index, warm searches, paths, and the peak of memory.

    python benchmarks/search_speed.py GRAPH [--questions 50] [--embedder]

The index is made anew, in a temporary cache, by a process of its own. Each question is new to the graph, and
asks for two relations of an entity. Half of the entities are drawn by their facts, and so tend to be hubs.
"""

import argparse
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import run_python

from kgpipe import Graph
from kgpipe.serve.search.index import Index
from kgpipe.serve.snapshot import Snapshot


def timings(call: Callable[..., object], arguments: Sequence[tuple[str, ...]]) -> str:
    spent = []
    for each in arguments:
        started = time.process_time()
        call(*each)
        spent.append(1000 * (time.process_time() - started))
    first, *warm = spent
    median, high, most = np.percentile(warm, [50, 95, 100])
    return f"first {first:,.0f} ms, then median {median:,.0f}, 95th percentile {high:,.0f}, most {most:,.0f}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("graph")
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--embedder", action="store_true")
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as cache:
        os.environ["KGPIPE_CACHE"] = cache
        command = ["-m", "kgpipe", "search", args.graph, "a first question", *["--embedder"] * args.embedder]
        first, again = run_python(*command), run_python(*command)
        size = sum(path.stat().st_size for path in Path(cache).rglob("*")) / 1e6

        graph, chooser = Graph(args.graph, embedder=args.embedder), random.Random(0)
        entities, facts = (
            graph.table("entities", ["entity_id", "name"]),
            graph.table("facts", ["subject_id", "predicate_label"]),
        )

        def draw(table: str, column: str) -> str:
            values = {"entities": entities, "facts": facts}[table][column]
            return values[chooser.randrange(len(values))].as_py()

        ids = [
            draw(*[("entities", "entity_id"), ("facts", "subject_id")][n % 2])
            for n in range(args.questions + 1)
        ]
        names = [entities["name"][entities["entity_id"].index(each).as_py()].as_py() for each in ids]
        labels = [draw("facts", "predicate_label") for _ in range(len(names) + 1)]
        questions = [
            (f"What is the {a} of the {b} of {name}?",)
            for (a, b), name in zip(pairwise(labels), names, strict=True)
        ]
        documents, passages = graph.manifest["rows"]["documents"], Index(Snapshot.open(args.graph)).text.size
        print(f"{documents:,} documents, {passages:,} passages. All times are the processor's.")
        print(f"indexing: {first.processor_seconds:.1f} s, {first.megabytes:,.0f} MB, {size:,.0f} MB on disk")
        print(f"a later `kgpipe search`: {again.processor_seconds:.1f} s, {again.megabytes:,.0f} MB")
        print("search:", timings(graph.search, questions))
        distinct = list(dict.fromkeys(ids))[:12]
        print("paths:", timings(graph.paths, list(pairwise(distinct))))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            1 << 20 if sys.platform == "darwin" else 1 << 10
        )
        print(f"memory of both: {peak:,.0f} MB at the peak")


if __name__ == "__main__":
    main()
