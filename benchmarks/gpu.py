"""How fast the batched PyTorch path extracts, and how well it agrees with float32 on a CPU, window by window.

python benchmarks/gpu.py INPUT [INPUT ...] [--model fast] [--device cuda] [--batch_tokens N ...]

With `--device cpu` the same batches run in float32, which checks batching but says nothing of a GPU.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from harness import read_texts

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.extraction import as_built
from kgpipe.extract.device import resolve_device
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import ModelInfo, read_model_info
from kgpipe.extract.torch.backend import GPU_BATCH_TOKENS, TorchBackend
from kgpipe.records import Extraction


def findings(extractions: Sequence[Extraction], info: ModelInfo) -> tuple[set[Any], dict[Any, float]]:
    """Mentions, and the confidence of each relation that a build keeps. A cluster goes by its first span."""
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


def measure(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    info, device = read_model_info(args.model), resolve_device(args.device)
    texts = list(islice(read_texts(args.inputs), args.limit))
    if not texts:
        raise KgpipeError("The input holds no readable document.")
    reference = Predictor.load(info, "cpu", reference=True).extract(texts[: args.compared])
    predictor, on_gpu = Predictor.load(info, device, reference=True), device == "cuda"
    backend = predictor.backend
    assert isinstance(backend, TorchBackend)
    for batch_tokens in args.batch_tokens:
        backend.batch_tokens = batch_tokens
        predictor.extract(texts[:64])  # the first batches pay for loading kernels
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        started = time.perf_counter()
        found = predictor.extract(texts)
        seconds = time.perf_counter() - started
        yield {
            "device": torch.cuda.get_device_name() if on_gpu else "cpu",
            "torch": torch.__version__,
            "batch_tokens": backend.batch_tokens,  # less than asked for, if memory ran out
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
    parser.add_argument("--limit", type=int, default=2_000, help="documents to time")
    parser.add_argument("--compared", type=int, default=200, help="documents to compare with the reference")
    try:
        for result in measure(parser.parse_args(argv)):
            print(json.dumps(result), flush=True)
    except KgpipeError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
