"""A whole build's speed, beside its encoder alone and the least that the paper's design costs.

    python benchmarks/speed.py CORPUS.jsonl.gz [--model fast] [--documents 4400]

It builds a tenth of the documents and then all of them. The difference is what added documents cost.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from harness import Build, read_texts, run_build, run_python, write_corpus

from kgpipe.errors import KgpipeError
from kgpipe.extract.device import usable_cores
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import read_model_info
from kgpipe.extract.onnx.backend import CpuBackend

EXAMPLES = Path(__file__).parent.parent / "examples"
_ROUNDS = 3  # of each short command


def seconds_a_character(texts: Sequence[str], inputs: Sequence[Any], run: Callable[[Any], Any]) -> float:
    run(inputs[0])
    started = time.process_time()
    for item in inputs:
        run(item)
    return (time.process_time() - started) / sum(map(len, texts))


def time_encoder(model: str, texts: Sequence[str]) -> float:
    predictor = Predictor.load(read_model_info(model), "cpu", threads=1)
    backend = predictor.backend
    assert isinstance(backend, CpuBackend)
    windows = [window for text in texts for window in predictor.tokenizer.windows(text)]
    encoders = {backend.mention_encoder, backend.encoder}  # two in the paper's form
    return seconds_a_character(
        texts, windows, lambda w: [encode(w.token_ids, w.shapes) for encode in encoders]
    )


def time_baseline(encoder: str, texts: Sequence[str]) -> float:
    """Two passes in float32, with fused attention, and with no markers, overlaps or heads."""
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModel.from_pretrained(
        encoder, add_pooling_layer=False, dtype=torch.float32
    ).eval()
    chunks = tokenizer(list(texts), truncation=True, max_length=512, return_overflowing_tokens=True).input_ids
    with torch.inference_mode():
        return seconds_a_character(texts, chunks, lambda ids: [model(torch.tensor([ids])) for _ in range(2)])


def print_build(documents: int, built: Build) -> None:
    print(
        f"{documents:,} documents: {built.seconds:.1f} s, {documents / built.seconds:.1f} a second; "
        f"{built.processor_seconds:.1f} processor s, {built.processor_seconds / built.seconds:.2f} of "
        f"{usable_cores()} cores; {built.megabytes:.0f} MB\n  {built.shares()}",
        flush=True,
    )


def measure(flags: argparse.Namespace, texts: Sequence[str], folder: Path) -> None:
    build = ("-m", "pipelines.build_kg", "--input", EXAMPLES, "--model", flags.model, "--device=cpu")
    _, *warm = (run_python(*build, "--output", folder / f"examples{n}").seconds for n in range(1 + _ROUNDS))
    helps = [run_python("-m", "kgpipe", "--help").seconds for _ in range(_ROUNDS)]
    print(f"The examples: {statistics.median(warm):.1f} s. --help: {statistics.median(helps):.2f} s.")

    builds = []
    for count in (len(texts) // 10, len(texts)):
        corpus = write_corpus(folder / f"{count}.jsonl", texts[:count])
        builds.append(run_build(corpus, folder / f"kg{count}", "--model", flags.model))
        print_build(count, builds[-1])
    small, large = builds
    print(
        f"Ten times the documents take {large.seconds / small.seconds:.1f} times the time, "
        f"{large.processor_seconds / small.processor_seconds:.1f} times the processor time and "
        f"{large.megabytes / small.megabytes:.2f} times the memory."
    )

    added = texts[len(texts) // 10 :]
    length = sum(map(len, added)) / len(added)
    sample = random.Random(0).sample(added, min(flags.sample, len(added)))
    baseline = length * time_baseline(flags.baseline, sample)
    print(f"An added document, of {length:,.0f} characters on average, costs in processor time:")
    for name, seconds in (
        ("the whole build", (large.processor_seconds - small.processor_seconds) / len(added)),
        ("the encoder alone", length * time_encoder(flags.model, sample)),
        (f"two passes of {flags.baseline}", baseline),
    ):
        print(f"  {name}: {1000 * seconds:.1f} ms, {1 / seconds:.1f} a second, 1/{baseline / seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+", type=Path, help="documents, as for --input")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--documents", type=int, default=4_400, help="the most to build")
    parser.add_argument("--baseline", default="FacebookAI/roberta-base", help="the paper's encoder")
    parser.add_argument("--sample", type=int, default=60, help="documents on which encoders run alone")
    flags = parser.parse_args()
    try:
        read_model_info(flags.model)
        texts = list(islice(read_texts(flags.corpus), flags.documents))
    except (KgpipeError, OSError) as error:
        parser.error(str(error))
    if len(texts) < 10:
        parser.error(f"ten documents are the least, and there are {len(texts)}")
    with tempfile.TemporaryDirectory() as folder:
        measure(flags, texts, Path(folder))


if __name__ == "__main__":
    main()
