"""Checks the form of the claims, and counts them."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kgpipe.errors import KgpipeError
from labels.claims.corpus import FOLDER, read_claims


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m labels.claims.check", description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="default: all")
    files = parser.parse_args(argv).files or sorted(FOLDER.glob("*/*.txt"))
    try:
        entries = read_claims(files, None)
    except KgpipeError as error:
        print(error, file=sys.stderr)
        return 1
    claims = [claim for entry in entries for claim in entry.claims]
    statuses = Counter(claim.status for claim in claims).most_common()
    print(
        f"{len(entries):,} passages, {sum(entry.held_out for entry in entries):,} of them held out; "
        f"{len({claim.relation for claim in claims}):,} wordings; "
        f"claims: {', '.join(f'{count:,} {status}' for status, count in statuses)}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
