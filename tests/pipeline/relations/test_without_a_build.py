"""Relations in words from Python, and on trial with `kgpipe relations`."""

import json
import re
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from kgpipe import Document, Extractor
from kgpipe.transforms import ExtractDocuments
from tests.builds import run
from tests.pipeline.relations.deals import (
    ALL,
    TEXTS,
    corpus,
    described,
    write,
)

pytestmark = pytest.mark.slow


def test_the_python_api(tmp_path):
    file = write(tmp_path / "mine.toml", ALL + "min_confidence = 0.3")
    extractor = Extractor(device="cpu", threads=1, relations=file)
    deal, denial = extractor.extract([TEXTS["deal"], TEXTS["denial"]])
    least = extractor.min_confidence_for("acquired")

    def acquisitions(relations):
        return [
            (r.subject_cluster, r.object_cluster)
            for r in relations
            if r.predicate == "acquired" and r.confidence >= least
        ]

    assert [acquisitions(each) for each in (deal.relations, denial.relations, denial.withheld)] == [
        [(0, 1)],
        [],
        [(0, 1)],
    ]
    assert (extractor.min_confidence_for("sued"), extractor.schema.relations["sued"].label) == (0.3, "sued")
    with beam.Pipeline(FnApiRunner()) as pipeline:
        documents = pipeline | beam.Create([Document("deal", "deal.txt", TEXTS["deal"])])
        found, _ = documents | ExtractDocuments(device="cpu", relations=[file])
        file.unlink()  # workers do not have it
        assert_that(found | beam.Values(), equal_to([deal]))


def test_trying_a_file_writes_nothing(graph, extracted):
    file, files = write(Path("mine.toml"), ALL), graph.files()
    results = json.loads(run("relations", file, "--graph", graph.path, "--format", "json")[1])["relations"]
    hits = {
        (hit["subject"], name, hit["object"].removesuffix(" USD"))
        for name in results
        for hit in results[name]["hits"]
    }
    assert (hits, graph.files(), extracted) == (described(graph).keys(), files, [])
    assert ("denied", TEXTS["denial"]) in {
        (m["missed"], m["text"]) for m in results["acquired"]["near_misses"]
    }

    code, shown, _ = run("relations", file, "--text", TEXTS["suit"], "--relation", "sued")
    assert code == 0 and re.search(
        r"hit +[01]\.\d\d  Keel Bank — sued → Vesk Foods\n +“Keel Bank sued", shown
    )
    shown = run("relations", file, "--input", corpus(Path("c.jsonl"), TEXTS), "--containing", "FUNDING")[1]
    assert shown.endswith("1 hit in 1 document; none for acquired, sued\n")
    assert "has 'zebra'" in run("relations", file, "--graph", graph.path, "--containing", "zebra")[2]
    assert Path(run("relations", "news")[1].split(" is the file ")[1].strip()).is_file()
