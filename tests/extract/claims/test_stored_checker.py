"""A checker that `kgpipe train` stored with a release must open in every later one."""

import re
from pathlib import Path

import pytest

from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.extract.claims.wording import Wording
from kgpipe.records import Mention

# One layer, trained on this sentence alone. Never write it again: a new format gets a folder of its own.
STORED = Path(__file__).parents[2] / "fixtures" / "checker_format_1"
TEXT = "Keel Bank lent to Vesk, and Orlo sued it."
NAMES = ["Keel Bank", "Vesk", "Orlo"]


@pytest.mark.parametrize("reference", [False, True])
def test_a_checker_stored_in_format_1_still_finds_what_it_learned(reference):
    reader, types = ClaimReader("cpu", 1, STORED, reference), frozenset({"ORG"})
    matches = re.finditer("|".join(NAMES), TEXT)
    mentions = [Mention(*match.span(), match[0], "ORG", NAMES.index(match[0])) for match in matches]
    wordings = [
        Wording(verb, (f"{{subject}} {verb} {{object}}",), types, types) for verb in ("lent to", "sued")
    ]
    found = reader.read(TEXT, mentions, wordings, floor=reader.config.min_confidence)
    assert {(NAMES[r.subject_cluster], r.predicate, NAMES[r.object_cluster]) for r in found} == {
        ("Keel Bank", "lent to", "Vesk"),
        ("Orlo", "sued", "Keel Bank"),
    }
