import tomllib
from pathlib import Path

import pytest

from labels.claims import check
from labels.claims.assemble import claim_record
from labels.claims.derived import derived_claims
from labels.claims.notation import BUNDLED, parse_claims
from labels.claims.public import CORE, FEWREL
from labels.claims.wordings import read_wordings
from labels.notation import parse_written


def test_all_claims_are_well_formed(capsys):
    assert check.main([]) == 0
    assert "held out" in capsys.readouterr().out


def test_a_line_reports_all_its_mistakes():
    with pytest.raises(ValueError, match=r"two ends.*O9 is not marked.*unknown tag"):
        parse_claims("O1 grew; O1 sued O9; O1 sued O2 =maybe", ["O1", "O2"])


def test_every_named_relation_is_worded_and_none_is_kept_for_measuring():
    public = dict(pair.split("=") for corpus in (FEWREL, CORE) for pair in corpus.relations.split())
    assert {*BUNDLED, *(name.removeprefix("~") for name in public.values())} <= read_wordings().keys()
    unseen = tomllib.loads((Path(__file__).parents[2] / "benchmarks/wordings/fewrel_val.toml").read_text())
    assert public.keys().isdisjoint(name.removeprefix("val_") for name in unseen)


def test_a_fact_gives_the_claims_that_follow_and_leaves_near_ones_open():
    passage = parse_written("[Ana Tovik|P1] quit as boss of [Vesk|O1].", "P1 ceo_of O1 ended")
    record = claim_record(passage, derived_claims(passage, read_wordings()), [])
    statuses = {relation: status for subject, relation, _, status, _ in record["claims"] if subject == 0}
    assert [statuses.get(name) for name in ("works_for", "past:ceo_of", "chair_of", "studied_at")] == [
        "ended",
        "stated",
        "open",
        None,
    ]
