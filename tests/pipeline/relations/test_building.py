"""Relations in words, through real builds with the bundled model and claim checker."""

import re
import shlex
import shutil
from dataclasses import replace

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from pyshacl import validate

from kgpipe import Extractor, Graph, KgpipeError
from kgpipe.cli.build_flags import build_parser, make_request
from kgpipe.pipeline.compose import compose
from kgpipe.pipeline.flow import Flow
from kgpipe.pipeline.runners import cluster
from kgpipe.transforms import ExtractDocuments
from tests.builds import Output, run
from tests.pipeline.relations.deals import ALL, DEAL, ROOT, ROUND, SUITS, TEXTS, corpus, described, write

pytestmark = pytest.mark.slow


def test_described_relations_give_facts_like_any_other(built):
    facts = described(built)
    assert facts.keys() == {DEAL, ROUND, *SUITS}
    assert (facts[DEAL]["valid_from"], facts[DEAL]["ended"]) == ("2024-03-11", False)
    assert (facts[ROUND]["currency"], facts[ROUND]["object_datatype"][-8:]) == ("USD", "#decimal")
    (evidence,) = (row for row in built.rows("evidence") if row["fact_id"] == facts[DEAL]["fact_id"])
    assert (evidence["doc_id"], evidence["spans"]) == ("deal", [{"start": 0, "end": len(TEXTS["deal"])}])
    withheld = [
        (row["doc_id"], row["reason"]) for row in built.rows("withheld") if row["predicate"] == "acquired"
    ]
    assert withheld == [("denial", "denied")]
    assert built.report["relations"] == {"acquired": 1, "raised": 1, "sued": 2}
    assert "2 sued" in built.summary


def test_they_are_served(built, tmp_path):
    assert "acquired → Tellwick Software  [on 2024-03-11]" in run("show", built.path, "Norvane Systems")[1]
    assert "raised → 40000000 USD" in run("show", built.path, "Vesk Foods", "--relation", "raised")[1]
    assert "sued" in run("paths", built.path, "Keel Bank", "Vesk Foods")[1]
    graph = Graph(built.path)
    hits = graph.search("How much did the firm that Keel Bank sued raise?")
    assert ("round", "sued") in {
        (hit.doc_id, link.fact.relation) for hit in hits for link in hit.chain if link.fact
    }
    query = """SELECT ?label ?currency { [] rdf:predicate rel:raised ; rdf:object ?amount ;
               kg:predicateLabel ?label ; kg:currency ?currency FILTER(?amount > 1e7) }"""
    assert graph.query(query) == [{"label": "raised", "currency": "USD"}]
    for name, words in {"turtle": "rel:sued", "graphml": "40000000 USD", "spreadsheet": ",USD,"}.items():
        assert run("export", built.path, "--format", name, "--to", tmp_path / name)[0] == 0
        assert words in (tmp_path / name).read_text("utf-8")
    assert run("export", built.path, "--format", "parquet", "--no_text", "--to", tmp_path / "bare")[0] == 0
    assert "40000000 USD" in run("show", tmp_path / "bare", "Vesk Foods")[1]


def test_the_rdf_satisfies_the_graphs_shapes(built, tmp_path):
    run("export", built.path, "--format", "shapes", "--to", tmp_path / "shapes.ttl")
    conforms, _, report = validate(Graph(built.path).to_rdflib(), shacl_graph=str(tmp_path / "shapes.ttl"))
    assert conforms, report


def test_the_path_for_distributed_runners_needs_nothing_from_the_launchers_disk(built, tmp_path):
    output, file = Output(tmp_path / "kg"), write(tmp_path / "mine.toml", ALL)
    flags = "--input", corpus(tmp_path / "corpus.jsonl", TEXTS), "--output", output.path, "--relations", file
    request = make_request(build_parser().parse_args(map(str, flags)))
    file.unlink()
    with beam.Pipeline(FnApiRunner()) as pipeline:
        compose(flow := Flow())
        cluster.add_to(pipeline, flow, replace(request, remote=True, device="cpu"))
    assert output.content() == built.content()


def test_mistakes_stop_a_build_before_any_work(tmp_path):
    file, graph = (
        write(tmp_path / "mine.toml", '[a]\nsays = "{subject} is"\nobject = "FIRM"'),
        Output(tmp_path / "kg"),
    )
    code, _, error = graph.attempt("--input", ROOT / "examples", "--relations", file, "sport")
    assert (code, graph.path.exists()) == (2, False) and "3 mistakes" in error
    assert "empty name" in graph.attempt("--relations", "")[2]
    assert "Give it alone" in graph.attempt("--relations", "news", "none")[2]
    with pytest.raises(KgpipeError, match="2 mistakes"):
        Extractor(relations=file)
    with pytest.raises(KgpipeError, match="2 mistakes"):
        beam.Pipeline(FnApiRunner()) | beam.Create([]) | ExtractDocuments(relations=[file])


def test_the_readmes_example(tmp_path, monkeypatch):
    readme = (ROOT / "README.md").read_text("utf-8")
    assert (ROOT / "docs/example/mine.toml").read_text("utf-8") in readme
    shutil.copytree(ROOT / "docs/example", tmp_path / "docs/example")
    monkeypatch.chdir(tmp_path)
    build, show = (
        shlex.split(line, comments=True)[1:] for line in re.findall(r"(?m)^kgpipe .*\bdeals\b.*", readme)
    )
    assert run(*build, "--direct_num_workers=1")[0] == 0
    shown, promised = run(*show)[1], re.findall(r"(?m)^# (.* → .*)", readme)
    assert promised and [fact for fact in promised if fact not in shown] == []
