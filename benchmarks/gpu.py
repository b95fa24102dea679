"""How fast the batched PyTorch path extracts, and how well it agrees with float32 on a CPU, window by window.

python benchmarks/gpu.py INPUT ... [--model fast] [--device cuda] [--batch_tokens N ...] [--processes N]

With `--processes`, that many processes tokenise and decode around one shared forward pass, as on a worker.
With `--device cpu` the same batches run in float32, which checks batching but says nothing of a GPU.
"""

import argparse
import json
import math
import multiprocessing
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from apache_beam.utils.multi_process_shared import MultiProcessShared
from harness import read_texts

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.extraction import as_built
from kgpipe.extract.device import resolve_device
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import ModelInfo, read_model_info
from kgpipe.extract.torch.backend import GPU_BATCH_TOKENS
from kgpipe.records import Extraction

_predictor: Any = None  # this process's, on the PyTorch back end


def findings(extractions: Sequence[Extraction], info: ModelInfo) -> tuple[set[Any], dict[Any, float]]:
    """Mentions, and the confidence of each relation that is kept. A cluster's key is its first span."""
    mentions, relations = set(), {}
    for number, extraction in enumerate(extractions):
        first: dict[int, tuple[int, int]] = {}
        for mention in extraction.mentions:
            cluster = first.setdefault(mention.cluster, (mention.start, mention.end))
            mentions.add((number, mention.start, mention.end, mention.type, cluster))
        for r in as_built(extraction, info.schema, info.min_confidence).relations:
            relations[number, first[r.subject_cluster], r.predicate, first[r.object_cluster]] = r.confidence
    return mentions, relations


def parity(found: Sequence[Extraction], reference: Sequence[Extraction], info: ModelInfo) -> dict[str, Any]:
    mentions, relations = findings(found, info)
    true_mentions, true_relations = findings(reference, info)
    shared = relations.keys() & true_relations.keys()
    return {
        "mentions_shared": len(mentions & true_mentions),
        "mentions_in_either": len(mentions | true_mentions),
        "relations_shared": len(shared),
        "relations_in_either": len(relations | true_relations),
        "largest_confidence_gap": max((abs(relations[k] - true_relations[k]) for k in shared), default=None),
    }


def share(folder: str, make: Any) -> Any:
    return MultiProcessShared(make, Path(folder).name, path=folder, always_proxy=True).acquire()


def start_caller(load: Any, batch_tokens: int, texts: list[str], ready: Any = None) -> None:
    global _predictor
    _predictor = load()
    _predictor.backend.batch_tokens = batch_tokens
    _predictor.extract(texts)  # the first batches pay for loading kernels
    if ready:
        ready.wait()


def extract(texts: list[str]) -> tuple[list[Extraction], int]:
    return _predictor.extract(texts), _predictor.backend.batch_tokens


@contextmanager
def callers(processes: int, *arguments: Any) -> Iterator[Any]:
    """A `map` over that many warmed-up processes, or over this one for 0."""
    if not processes:
        start_caller(*arguments)
        yield map
        return
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(processes + 1, timeout=600)
    with context.Pool(processes, start_caller, (*arguments, ready)) as pool:
        ready.wait()
        yield pool.map


def measure(args: argparse.Namespace, folder: str) -> Iterator[dict[str, Any]]:
    info, device = read_model_info(args.model), resolve_device(args.device)
    texts = list(islice(read_texts(args.inputs), args.limit))
    if not texts:
        raise KgpipeError("The input holds no readable document.")
    reference = Predictor.load(info, "cpu", reference=True).extract(texts[: args.compared])
    load, on_gpu = partial(Predictor.load, info, device, reference=True), device == "cuda"
    if args.processes:
        load = partial(load, share=partial(share, folder))
        load()  # the first to ask serves the model, and this process must, to see its memory
    size = math.ceil(len(texts) / max(1, args.processes))
    parts = [texts[start : start + size] for start in range(0, len(texts), size)]
    for batch_tokens in args.batch_tokens:
        with callers(args.processes, load, batch_tokens, texts[:64]) as each:
            if on_gpu:
                torch.cuda.reset_peak_memory_stats()
            started = time.perf_counter()
            extractions, batch_sizes = zip(*each(extract, parts), strict=True)
            seconds = time.perf_counter() - started
        found = list(chain.from_iterable(extractions))
        yield {
            "device": torch.cuda.get_device_name() if on_gpu else "cpu",
            "torch": torch.__version__,
            "processes": args.processes,
            "batch_tokens": min(batch_sizes),  # less than asked for, if memory ran out
            "documents": len(texts),
            "documents_per_second": round(len(texts) / seconds, 1),
            "tokens_per_second": round(sum(extraction.tokens for extraction in found) / seconds),
            "peak_gpu_megabytes": torch.cuda.max_memory_allocated() >> 20 if on_gpu else None,
            **parity(found[: args.compared], reference, info),
        }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders or globs, as for a build")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--batch_tokens", type=int, nargs="+", default=[GPU_BATCH_TOKENS])
    parser.add_argument("--processes", type=int, default=0, help="callers of a shared forward pass")
    parser.add_argument("--limit", type=int, default=2_000, help="documents to time")
    parser.add_argument("--compared", type=int, default=200, help="documents to compare with the reference")
    try:
        with TemporaryDirectory() as folder:
            for result in measure(parser.parse_args(argv), folder):
                print(json.dumps(result), flush=True)
    except KgpipeError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
