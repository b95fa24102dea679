"""`kgpipe build`, which is also `python -m pipelines.build_kg`."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kgpipe import __version__
from kgpipe.cli.build_flags import build_parser, make_request
from kgpipe.cli.build_progress import progress_bar
from kgpipe.errors import KgpipeError
from kgpipe.store import buckets
from kgpipe.store.storage import is_uri, open_storage
from kgpipe.text.printing import counted

_UNKNOWN_IDS_SHOWN = 5


def main(argv: Sequence[str]) -> int:
    started = time.monotonic()
    parser = build_parser()
    flags, others = parser.parse_known_args(argv)

    from kgpipe.cli.build_summary import summary
    from kgpipe.pipeline.runners.launch import launch
    from kgpipe.pipeline.runners.options import BeamFlags

    _check_report_path(flags.report)
    try:
        beam_flags = BeamFlags(others, [f"--{name}" for name in vars(flags)])
        buckets.use_options(beam_flags.given)  # before any flag's file is read
        request = make_request(flags)
        report = launch(request, beam_flags, progress_bar)
    except (Exception, KeyboardInterrupt) as error:
        with contextlib.suppress(KgpipeError, OSError):
            _claim_for_report(flags.output, flags.report)
            _write_report(flags.report, _failure_report(error))
        raise
    if report is None:
        return 0
    _write_report(flags.report, report)
    workers = (
        beam_flags.local_workers if beam_flags.is_local and report["extraction"]["device"] == "cpu" else 1
    )
    _print("\n".join(summary(report, open_storage(request.output), time.monotonic() - started, workers)))
    if unknown := report["unknown_ids"]:
        shown = ", ".join(map(repr, unknown[:_UNKNOWN_IDS_SHOWN])) + ", ..." * (
            len(unknown) > _UNKNOWN_IDS_SHOWN
        )
        print(
            f"kgpipe: warning: no document matched {shown}. Ids are in the documents table; "
            "a file of ids goes after --delete_from.",
            file=sys.stderr,
        )
    for name in (request.erase[each["position"]] for each in report["erased"] if not each["documents"]):
        print(f"kgpipe: warning: no document has {name!r}. It is kept out from now on.", file=sys.stderr)
    if named := report["ids_with_erased_names"]:
        print(
            f"kgpipe: warning: an erased name remains in the id or file name of "
            f"{counted(named, 'document')}. Rename them in the input, and see docs/sharing.md.",
            file=sys.stderr,
        )
    return 0


def _print(text: str) -> None:
    """Under a scheduler's bare locale, a name must not fail a run that has already committed."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _failure_report(error: BaseException) -> dict[str, Any]:
    code = error.exit_code if isinstance(error, KgpipeError) else 1 if isinstance(error, Exception) else 130
    return {
        "status": "failed",
        "exit_code": code,
        "kgpipe_version": __version__,
        "error": str(error) or "interrupted",
    }


def _check_report_path(path: str | None) -> None:
    if path is not None and not is_uri(path) and (not path or os.path.isdir(path)):
        raise KgpipeError(f"--report {path!r} is not a file's name. Name one, such as report.json.")


def _claim_for_report(output: str, report: str | None) -> None:
    """A report in an unmarked output folder would make the next run take the folder for someone else's."""
    from kgpipe.store import folder

    if report and Path(os.path.abspath(report)).is_relative_to(os.path.abspath(output)):
        storage = open_storage(output)
        folder.read_manifest(storage)
        folder.mark(storage)


def _write_report(path: str | None, report: dict[str, Any]) -> None:

    if path is None:
        return
    parent, _, name = (path if is_uri(path) else os.path.abspath(path).replace(os.sep, "/")).rpartition("/")
    try:
        open_storage(parent or "/").write(name, json.dumps(report, indent=1).encode() + b"\n")
    except OSError as error:
        raise KgpipeError(f"The run has ended, but --report {path} cannot be written: {error}.") from error
