"""`kgpipe audit`: a graph's precision, from the user's verdicts on a random sample of its facts."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kgpipe.cli.graph_arguments import (
    add_folder,
    add_format,
    add_min_confidence,
    positive_count,
    print_json,
    print_lines,
    probability,
)
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError
from kgpipe.text.printing import counted, fact_in_words, period_in_words, printable

if TYPE_CHECKING:
    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.facts import Fact
    from kgpipe.serve.review.audit import Audit, Estimate
    from kgpipe.serve.review.judgements import Row

_PASSAGES = 3
_PROMPT = "Does the text state it? [y]es, [n]o, [s]kip, [b]ack, [q]uit: "


def main(argv: list[str]) -> int:
    args = _parse(argv)

    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.facts import Filter
    from kgpipe.serve.browse.terminal import find_relation
    from kgpipe.serve.review.audit import audit, sample_facts
    from kgpipe.serve.review.judgements import UNSURE, blank_rows, judgements_in, read_rows, write_rows
    from kgpipe.serve.snapshot import Snapshot

    db, sheet = Database(Snapshot.open(args.folder)), args.judgements
    only = Filter(args.min_confidence, args.relation and find_relation(db.schema, args.relation))
    rows = read_rows(sheet) if sheet and sheet.exists() else []

    def save() -> None:
        if sheet:
            write_rows(db, sheet, rows)

    if not rows:
        rows = blank_rows(db, sample_facts(db, only, args.sample or 50, args.seed))
        if not rows:
            raise KgpipeError(
                f"{args.folder} has no facts to judge{'' if only == Filter() else ' that pass'}."
            )
        save()
    elif args.sample or args.seed or only != Filter():
        _say(f"{sheet} holds a sample already, so no other is drawn.")
    with contextlib.suppress(KeyboardInterrupt):
        _ask(db, rows, save)

    result = audit(judgements_in(rows), args.precision)
    if result is None:
        where = (
            f"Fill in the column `right` of {sheet}" if sheet else "Answer y or n, or give --judgements FILE"
        )
        _say(f"\nNo fact was judged. {where}, and run this again.")
    elif args.format == "json":
        print_json(result)
    else:
        _say("")
        print_lines(_lines(result, skipped=sum(row["right"] == UNSURE for row in rows)))
    if args.write_corrections:
        _write_corrections(db, rows, args.write_corrections)
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "kgpipe audit",
        "Judge a random sample of a graph's facts, to learn its precision and the threshold that you need.",
        "example:\n  kgpipe audit kg --precision 0.95 --judgements audit.csv --write_corrections fixes.csv",
    )
    add_folder(parser)
    parser.add_argument("--sample", type=positive_count, metavar="N", help="how many facts to draw (50)")
    parser.add_argument(
        "--precision", type=probability, default=0.9, metavar="P", help="the one wanted (0.9)"
    )
    add_min_confidence(parser)
    parser.add_argument("--relation", help="only this relation, by its id or label")
    parser.add_argument("--seed", help="any word draws another sample; by default each snapshot has its own")
    parser.add_argument(
        "--judgements", type=Path, metavar="CSV", help="keep the sample and verdicts here, or go on from them"
    )
    parser.add_argument(
        "--write_corrections", type=Path, metavar="CSV", help="the wrong facts, and the graph's corrections"
    )
    add_format(parser)
    args = parser.parse_args(argv)
    if (path := args.write_corrections) and args.judgements and path.resolve() == args.judgements.resolve():
        parser.error("--judgements and --write_corrections need a file each")
    if path and path.exists():  # it may hold corrections that the graph has not yet been given
        raise KgpipeError(f"{path} exists. Give --write_corrections a new name, or remove it.")
    return args


def _ask(db: "Database", rows: "list[Row]", save: Callable[[], None]) -> None:
    from kgpipe.serve.browse.facts import facts_by_id
    from kgpipe.serve.review.judgements import ANSWERS

    facts = facts_by_id(db, [row["fact_id"] for row in rows])
    waiting = [(number, row) for number, row in enumerate(rows, 1) if not row["right"]]
    if gone := sum(row["fact_id"] not in facts for _, row in waiting):
        _say(f"Left out: {counted(gone, 'fact')} that the graph no longer has.")
    waiting, place = [pair for pair in waiting if pair[1]["fact_id"] in facts], 0
    while place < len(waiting):
        number, row = waiting[place]
        _show(db, facts[row["fact_id"]], f"{number}/{len(rows)}")
        while (answer := _answer()) not in (*ANSWERS, "b", "back", "q", "quit"):
            pass
        if answer.startswith("q"):
            return
        if answer.startswith("b"):
            place = max(0, place - 1)
        else:
            row["right"], place = ANSWERS[answer], place + 1
            save()


def _answer() -> str:
    print(_PROMPT, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline() if sys.stdin else ""
    return line.strip().lower() if line else "quit"


def _show(db: "Database", fact: "Fact", number: str) -> None:
    """Without its confidence, which would sway the verdict."""
    from kgpipe.serve.browse.sources import evidence_for
    from kgpipe.serve.browse.terminal import Style

    style = Style.of(sys.stderr)
    words = style.bold(fact_in_words(fact.subject.name, fact.label, fact.object.name))
    period = period_in_words(fact.ended, fact.valid_from, fact.valid_to, fact.is_event)
    print(f"\n{number}  {words}" + f"  [{period}]" * bool(period), file=sys.stderr)
    for passage in evidence_for(db, fact.id, 0, _PASSAGES):
        text = " ".join("".join(piece.text for piece in passage.pieces).split())
        print(style.indented(printable(f"“{text}”")), file=sys.stderr)
        print(style.dim(style.indented(printable(passage.document.doc_id))), file=sys.stderr)


def _lines(result: "Audit", skipped: int) -> Iterator[str]:
    from kgpipe.serve.review.audit import FEWEST_FOR_A_THRESHOLD

    def figures(estimate: "Estimate") -> str:
        interval = f"95% interval {estimate.low:.0%} to {estimate.high:.0%}"
        return f"{estimate.precision:.0%} ({interval}; {estimate.right} of {estimate.judged} right)"

    def kept(estimate: "Estimate") -> str:
        share = estimate.judged / result.overall.judged
        return f"--min_confidence {estimate.min_confidence:.2f} keeps about {share:.0%} of the facts"

    yield f"Precision {figures(result.overall)}" + f", leaving out {skipped} skipped" * bool(skipped)
    yield "\nBy confidence"
    for band in result.by_confidence:
        yield f"  {band.min_confidence:.2f} to {band.max_confidence:.2f}  {figures(band)}"
    yield f"\nFor a precision of {100 * result.wanted_precision:g}%"
    if not result.threshold:
        yield f"  No threshold reaches it with {FEWEST_FOR_A_THRESHOLD} or more judged facts."
        return
    yield f"  {kept(result.threshold)}, at {figures(result.threshold)}"
    if not result.cautious_threshold:
        yield "  The interval reaches below it. Judge more facts to be sure."
    elif result.cautious_threshold != result.threshold:
        yield f"  To be sure, {kept(result.cautious_threshold)}, at {figures(result.cautious_threshold)}"


def _write_corrections(db: "Database", rows: "list[Row]", path: Path) -> None:
    from kgpipe.serve.browse.facts import facts_by_id
    from kgpipe.serve.exports.destination import export_mode, replacing
    from kgpipe.serve.review.judgements import NO
    from kgpipe.serve.review.sheet import applying_command, corrections_sheet
    from kgpipe.serve.review.verdicts import Triple, judge_fact

    wrong = facts_by_id(db, [row["fact_id"] for row in rows if row["right"] == NO]).values()
    if not wrong:
        _say(f"\nThe graph has no fact that was judged wrong, so {path} was not written.")
        return
    triples = (Triple(str(f.subject.id), f.predicate, f.object.id, f.object.name) for f in wrong)
    sheet = corrections_sheet(db, [judge_fact(db, triple, is_right=False) for triple in triples])
    with replacing(path, export_mode(db.snapshot)) as out:
        out.write(sheet.text.encode())
    _say(f"\nTo withhold {counted(len(wrong), 'wrong fact')}, run:\n  {applying_command(db, str(path))}")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
