"""`kgpipe evaluate linking`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError

EPILOG = """\
DWIE and Wiki-Fair are scored end to end: the model reads the text, and all that it finds is linked.
ECB+, NewsWCL50 and corpora in their layout are scored on gold mentions, within each topic.

examples:
  kgpipe evaluate linking dwie/dev.json.gz
  kgpipe evaluate linking ecbplus.tar.xz --topics 36-45
  kgpipe evaluate linking newswcl50.tar.xz --topics 3-9 --concepts
"""
_METRICS = {"muc": "MUC", "b_cubed": "B³", "ceaf": "CEAF-φ4"}
_RANGE = re.compile(r"(\d+)-(\d+)")


def _numbers(text: str) -> list[range]:
    ranges = []
    for part in text.replace(" ", "").split(","):
        bounds = _RANGE.fullmatch(part if "-" in part else f"{part}-{part}")
        if not bounds or int(bounds[1]) > int(bounds[2]):
            raise argparse.ArgumentTypeError(f"{part!r} is not a number or a range such as 36-45")
        ranges.append(range(int(bounds[1]), int(bounds[2]) + 1))
    return ranges


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe evaluate linking", "Score cross-document linking beside two baselines.", EPILOG)
    parser.add_argument("corpus", type=Path, help="a file, an archive or a folder")
    parser.add_argument("--model", default="fast", help="for scoring end to end (default: fast)")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
    parser.add_argument("--documents", type=_numbers, metavar="N-M", help="only these, counting from 1")
    parser.add_argument("--topics", type=_numbers, metavar="N-M", help="only these, such as 2,5,36-45")
    parser.add_argument("--concepts", action="store_true", help="also score concept mode, events included")
    parser.add_argument("--link_threshold", type=float, metavar="P", help="as in a build")
    parser.add_argument("--catalogue", metavar="FILE", help="end to end, also score its ids; or `wikidata`")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    args = parser.parse_args(argv)

    from kgpipe.evaluation.corpora.cdcr import is_cdcr
    from kgpipe.evaluation.linking_report import evaluate_end_to_end, evaluate_gold_mentions
    from kgpipe.link.catalogue.wikidata import BUNDLED_FILE, BUNDLED_NAME
    from kgpipe.link.options import LinkingOptions

    options = LinkingOptions() if args.link_threshold is None else LinkingOptions((), args.link_threshold)
    catalogue = BUNDLED_FILE if args.catalogue == BUNDLED_NAME else args.catalogue and Path(args.catalogue)
    if catalogue and (is_cdcr(args.corpus) or not catalogue.is_file()):
        raise KgpipeError("--catalogue must name a file or `wikidata`, and is for DWIE and Wiki-Fair.")
    if not args.corpus.exists():
        raise KgpipeError(f"{args.corpus} does not exist. Give DWIE, Wiki-Fair, ECB+ or NewsWCL50.")
    if is_cdcr(args.corpus):
        if args.documents:
            raise KgpipeError(f"{args.corpus} is scored by topic. Use --topics instead of --documents.")
        report = evaluate_gold_mentions(args.corpus, args.topics, args.concepts, options)
    elif args.topics or args.concepts:
        raise KgpipeError(
            f"--topics and --concepts need a corpus in the layout of ECB+, unlike {args.corpus}."
        )
    else:
        report = evaluate_end_to_end(args.corpus, args.documents, args.model, args.device, options, catalogue)
    print(json.dumps(report, indent=2) if args.json else _table(report))
    return 0


def _table(report: dict[str, Any]) -> str:
    lines = ["{setting}: {scored:,} of {items:,} scored, in {chains:,} chains".format(**report)]
    for part in ("with_singletons", "without_singletons"):
        headings = "".join(f"{heading + ' P':>11}{'R':>6}{'F1':>6}" for heading in _METRICS.values())
        lines += ["", f"{part.replace('_', ' '):<18}{headings}{'CoNLL F1':>10}"]
        for system, parts in report["systems"].items():
            scores = parts[part]
            cells = "".join(
                "{precision:11.1f}{recall:6.1f}{f1:6.1f}".format(**scores[name]) for name in _METRICS
            )
            lines.append(f"{system.replace('_', ' '):<18}{cells}{scores['conll_f1']:10.1f}")
    if "ids" in report:
        scores = "precision {precision}, recall {recall} of the {mentions_listed:,} mentions that it lists"
        lines += ["", "catalogue ids: " + scores.format(**report["ids"])]
    return "\n".join(lines)
