"""`kgpipe train`."""

import json
import sys
from pathlib import Path

from kgpipe.cli.main import Parser
from kgpipe.extract.device import DEVICES, resolve_device, usable_cores


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe train", "Train a model. After a kill, the same command resumes.")
    parser.add_argument("recipe", type=Path, help="a TOML file; see docs/training.md")
    parser.add_argument("--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument(
        "--data", type=Path, help="the folder of the recipe's data (default: the recipe's own)"
    )
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument(
        "--threads", type=int, default=usable_cores(), help="CPU threads (default: all cores)"
    )
    parser.add_argument(
        "--checkpoint_seconds", type=float, default=120, help="time between checkpoints (default: 120)"
    )
    args = parser.parse_args(argv)
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    device = resolve_device(args.device)

    from kgpipe.training.claims.recipe import read_checker_recipe
    from kgpipe.training.claims.run import CheckerRun
    from kgpipe.training.loop.trainer import use_threads
    from kgpipe.training.run import TrainingRun

    def report(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    data = args.data or args.recipe.parent
    if checker := read_checker_recipe(args.recipe):
        figures = CheckerRun(checker, data, args.output, report).train(
            device, args.threads, args.checkpoint_seconds
        )
        print(json.dumps(figures, indent=1))
        report(f"The claim checker is in {args.output}.")
        return 0
    use_threads(args.threads)
    run = TrainingRun(args.recipe, data, args.output, report)
    print(json.dumps(run.train(device, args.checkpoint_seconds), indent=1))
    report(f"The model is in {args.output}. Use it with `kgpipe build --model {args.output}`.")
    return 0
