import csv
import io
import json
import random
import shlex

import pytest
from scipy.stats import binomtest

from kgpipe.link.catalogue.corrections import read_corrections
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import Filter
from kgpipe.serve.review.audit import Judgement, audit, sample_facts, wilson_interval
from kgpipe.serve.snapshot import Snapshot
from tests.stories import SCHEMA


@pytest.fixture
def answering(kgpipe, monkeypatch, graph_dir):
    def run(answers, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{answer}\n" for answer in answers)))
        return kgpipe("audit", graph_dir, *flags)

    return run


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


@pytest.mark.parametrize(("right", "judged"), [(0, 1), (7, 10), (50, 50), (431, 500)])
def test_the_interval_is_scipys(right, judged):
    expected = binomtest(right, judged).proportion_ci(method="wilson")
    assert wilson_interval(right, judged) == pytest.approx(expected, abs=1e-4)


def test_thresholds_on_a_calibrated_graph():
    """Facts from t up have the precision (1 + t) / 2."""
    chance = random.Random(0)
    confidences = [chance.uniform(0.4, 1) for _ in range(3000)]
    result = audit([Judgement(p, chance.random() < p) for p in confidences], 0.9)
    assert result.overall.low < 0.7 < result.overall.high
    assert result.threshold.min_confidence == pytest.approx(0.8, abs=0.04)
    assert result.cautious_threshold.min_confidence > result.threshold.min_confidence
    assert sum(band.judged for band in result.by_confidence) == 3000


def test_a_few_lucky_facts_give_no_threshold():
    assert audit([Judgement(1.0, True)] * 9 + [Judgement(0.6, False)] * 9, 0.9).threshold is None


def test_a_larger_sample_extends_a_smaller_and_a_seed_draws_another(graph_dir):
    db = Database(Snapshot.open(graph_dir))
    first, more, other = (sample_facts(db, Filter(), *how) for how in ((5, "a"), (9, "a"), (5, "b")))
    assert more[:5] == first != other


def test_verdicts_at_the_prompt_are_kept_and_become_corrections(answering, tmp_path):
    sheet, fixes = tmp_path / "audit.csv", tmp_path / "my fixes.csv"
    code, out, err = answering(["Y", "what", "y", "b", "n", "q"], "--sample", 5, "--judgements", sheet)
    assert code == 0 and "Precision 50% (95% interval 9% to 91%; 1 of 2 right)" in out and "\x1b" not in err
    code, out, err = answering(["s", "y", "y"], "--judgements", sheet, "--write_corrections", fixes)
    assert "3 of 4 right), leaving out 1 skipped" in out and "3/5" in err and "2/5" not in err
    assert [row["right"] for row in rows_of(sheet)] == ["yes", "no", "unsure", "yes", "yes"]
    (row,) = read_corrections(fixes.read_bytes(), "file", SCHEMA)
    assert (row.action, SCHEMA.relations[row.predicate].label) == (
        "wrong_fact",
        rows_of(sheet)[1]["relation"],
    )
    assert shlex.split(err.splitlines()[-1])[-2:] == ["--corrections", str(fixes)]
    code, _, err = answering([], "--judgements", sheet, "--write_corrections", fixes)
    assert code == 2 and "exists" in err


def test_a_sample_can_be_judged_in_a_spreadsheet(answering, tmp_path):
    sheet = tmp_path / "audit.csv"
    code, out, err = answering([], "--judgements", sheet, "--relation", "place of birth")
    assert (code, out) == (0, "") and "Fill in the column" in err
    first, second = rows_of(sheet)
    assert "was born in" in first["sentence"]
    lines = [
        "Notes;Right;Confidence;Fact ID",
        f"sure;TRUE;0,9;{first['fact_id']}",
        "",
        f";;0,9;{second['fact_id']}",
    ]
    sheet.write_text("\r\n".join(lines), "utf-16")
    result = json.loads(answering(["n"], "--judgements", sheet, "--format", "json")[1])
    assert result["overall"]["precision"] == 0.5 and rows_of(sheet)[0]["notes"] == "sure"
    sheet.write_text(sheet.read_text("utf-8").replace('"yes"', '"perhaps"'), "utf-8")
    code, _, err = answering([], "--judgements", sheet)
    assert code == 2 and "line 2 has 'perhaps'" in err


def test_a_graph_without_facts(kgpipe, empty_graph_dir):
    code, _, err = kgpipe("audit", empty_graph_dir)
    assert code == 2 and "no facts to judge" in err


def test_scoring_unlabelled_text_points_to_the_audit(kgpipe, tmp_path):
    (path := tmp_path / "texts.jsonl").write_text('{"id": "a", "text": "Ada Quill works for Acme."}\n')
    code, out, err = kgpipe("evaluate", "extraction", path)
    assert (code, out) == (2, "") and "kgpipe audit" in err
