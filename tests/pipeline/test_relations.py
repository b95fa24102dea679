"""Relations in words, through real builds with the bundled model and claim checker."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to
from pyoxigraph import Store
from pyshacl import validate
from rdflib import OWL, RDFS

from kgpipe import Document, Extractor, Graph, KgpipeError
from kgpipe.cli.build_flags import build_parser, make_request
from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.pipeline import storing
from kgpipe.pipeline.compose import compose
from kgpipe.pipeline.flow import Flow
from kgpipe.pipeline.runners import cluster
from kgpipe.transforms import ExtractDocuments
from tests.builds import Output, run

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TEXTS = {
    "deal": "Norvane Systems acquired Tellwick Software on Monday.",
    "denial": "Halcyra Pharma denied that it had acquired Brindle Labs.",
    "round": "Vesk Foods raised $40 million in funding.",
    "suit": "Keel Bank sued Vesk Foods on Tuesday over a loan.",
    "court": "Ada Quill has sued Norvane Systems in a federal court.",
}
ACQUIRED = '[acquired]\nsays = "{subject} acquired {object}"\nsubject = "ORG"\nobject = "ORG"\nevent = true\n'
RAISED = '[raised]\nsays = "{subject} raised {object} in funding"\nobject = "NUM"\n'
SUED = '[sued]\nsays = "{subject} sued {object}"\nobject = "ORG"\n'
ALL = ACQUIRED + RAISED + SUED
RETYPED = ALL + 'subject = ["PER", "ORG"]'  # for which every text is read again
DEAL = "Norvane Systems", "acquired", "Tellwick Software"
ROUND = "Vesk Foods", "raised", "40000000"
LOAN = "Keel Bank", "sued", "Vesk Foods"
SUITS = {("Ada Quill", "sued", "Norvane Systems"), LOAN}
LABELS = f'SELECT ?label {{ ?p <{RDFS.label}> ?label FILTER(CONTAINS(STR(?p), "relation/")) }}'


def write(path, text):
    path.write_text(text, "utf-8")
    return path


def corpus(path, texts):
    records = ({"id": doc_id, "text": text, "date": "2024-03-13"} for doc_id, text in texts.items())
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def described(graph):
    """The facts of described relations, by their ends' names."""
    names, relations = {key: name for name, key in graph.ids().items()}, graph.manifest["schema"]["relations"]
    return {
        (
            names[fact["subject_id"]],
            fact["predicate"],
            names.get(fact["object_id"], fact["object_value"]),
        ): fact
        for fact in graph.rows("facts")
        if relations[fact["predicate"]]["says"]
    }


def stored_results(graph):
    tables = (pq.read_table(graph.path / path) for path in graph.manifest["state"]["extractions"])
    return {r["doc_id"]: json.loads(r["extraction"]).get("described") for t in tables for r in t.to_pylist()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relations")
    output, file = Output(folder / "kg"), write(folder / "mine.toml", ALL)
    output.report = output.build("--input", corpus(folder / "corpus.jsonl", TEXTS), "--relations", file)
    file.unlink()  # the graph keeps what it said
    return output


@pytest.fixture
def graph(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Output(shutil.copytree(built.path, tmp_path / "kg"))


@pytest.fixture
def asked(monkeypatch):
    """The texts and the relations that reach the checker, which still runs."""
    calls, read = [], ClaimReader.read

    def spy(self, text, mentions, wordings, **options):
        calls.append((text, [wording.predicate for wording in wordings]))
        return read(self, text, mentions, wordings, **options)

    monkeypatch.setattr(ClaimReader, "read", spy)
    return calls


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


def test_a_later_run_inherits_them_and_reads_only_what_is_new(graph, asked, extracted):
    assert (graph.build()["status"], asked) == ("unchanged", [])
    before, text = described(graph), "Orlo Capital acquired Brindle Labs."
    graph.build("--input", corpus(Path("new.jsonl"), {"new": text}))
    assert (extracted, asked) == ([text], [(text, ["acquired", "raised", "sued"])])
    assert described(graph).keys() - before.keys() == {("Orlo Capital", "acquired", "Brindle Labs")}
    assert described(graph)[DEAL] == before[DEAL]


def test_adding_relations_runs_no_model_and_equals_a_fresh_build(built, tmp_path, asked, extracted):
    graph = Output(tmp_path / "kg")
    graph.build("--input", corpus(tmp_path / "corpus.jsonl", TEXTS), "--keep_snapshots", 1)
    ids, facts = graph.ids(), graph.rows("facts")
    extracted.clear()
    graph.build("--relations", write(tmp_path / "mine.toml", ACQUIRED + RAISED))
    asked.clear()
    report = graph.build("--relations", write(tmp_path / "mine.toml", ALL))
    assert (extracted, sorted(asked)) == ([], sorted((text, ["sued"]) for text in TEXTS.values()))
    assert (report["extraction"]["extracted"], report["extraction"]["checked"]) == (0, len(TEXTS))
    assert graph.content(ids=False) == built.content(ids=False)
    assert graph.ids() == ids and all(fact in graph.rows("facts") for fact in facts)
    # Though no older snapshot is kept, a triple store can follow.
    code, patch, _ = run("diff", graph.path, "--format", "patch", "--no_provenance")
    assert (code, patch.count("relation/sued"), patch.count("relation/acquired")) == (0, 3, 0)


def test_only_a_new_wording_is_read_for(graph, asked):
    before = described(graph)
    reworded = ALL.replace("} sued {", "} filed a lawsuit against {")
    graph.build("--relations", write(Path("mine.toml"), reworded))
    assert [names for _, names in asked] == [["sued"]] * len(TEXTS)
    assert described(graph)[DEAL] == before[DEAL]
    assert {len(results) for results in stored_results(graph).values()} == {3}

    asked.clear()
    renamed = reworded.replace("[acquired]", '[bought]\nlabel = "took over"\niri = "https://example.org/b"')
    graph.build(
        "--relations", write(Path("mine.toml"), renamed.replace("[raised]", "[raised]\nmin_confidence = 1"))
    )
    assert asked == [] and ROUND not in described(graph)
    assert described(graph)[DEAL[0], "bought", DEAL[2]]["predicate_label"] == "took over"
    assert b"<https://example.org/b>" in graph.triples()


def test_the_properties_have_labels_which_a_triple_store_can_follow(graph, tmp_path):
    query = "SELECT ?label { rel:sued rdfs:label ?label }"
    for name in ("parquet", "turtle"):
        assert run("export", graph.path, "--format", name, "--to", tmp_path / name)[0] == 0
    assert Graph(graph.path).query(query) == Graph(tmp_path / "parquet").query(query) == [{"label": "sued"}]
    assert 'rel:sued rdfs:label "sued"' in (tmp_path / "turtle").read_text("utf-8")

    mapping = write(
        Path("v.ttl"), f"<urn:kgpipe:vocab:relation/raised> <{OWL.equivalentProperty}> <urn:x:raised> ."
    )
    stores = {(): Store(), ("--vocabulary", mapping): Store()}

    def follow(*since):
        for flags, store in stores.items():
            store.update(run("diff", graph.path, "--format", "sparql", *since, *flags)[1])
            fresh = Store()
            fresh.update(run("diff", graph.path, "--format", "sparql", "--since", 0, *flags)[1])
            assert set(store) == set(fresh)
        return [{row["label"].value for row in store.query(LABELS)} for store in stores.values()]

    assert follow("--since", 0) == [{"acquired", "raised", "sued"}, {"acquired", "sued"}]
    for label, flags in (('took "to" court', ()), ("sues", ("--erase", "Ada Quill"))):
        graph.build("--relations", write(Path("mine.toml"), ALL + f"label = '{label}'"), *flags)
        assert follow() == [{"acquired", "raised", label}, {"acquired", label}]
    graph.build("--relations", write(Path("mine.toml"), RAISED))
    assert follow() == [{"raised"}, set()]


def test_a_changed_file_is_noticed_and_not_applied(graph, caplog):
    graph.build("--relations", write(Path("mine.toml"), ALL))
    write(Path("mine.toml"), SUED)
    assert graph.build()["status"] == "unchanged" and DEAL in described(graph)
    assert "mine.toml has changed" in caplog.text


def test_dropping_relations_leaves_nothing_of_them(graph, asked, caplog):
    write(Path("right.csv"), "action,name,predicate,other_name\nright_fact,Keel Bank,acquired,Vesk Foods\n")
    graph.build("--corrections", "right.csv")
    report = graph.build("--relations", write(Path("mine.toml"), SUED))
    assert "drops 2 relations: acquired, raised" in caplog.text
    assert (described(graph).keys(), report["unmatched_corrections"]) == (SUITS, [0])
    assert "- Vesk Foods — raised → 40000000 USD" in run("diff", graph.path)[1]
    assert re.search("(?m)^D .*relation/raised", run("diff", graph.path, "--format", "patch")[1])
    graph.build("--relations", "none")
    assert (asked, described(graph), set(stored_results(graph).values())) == ([], {}, {None})
    assert run("diff", graph.path, "--since", 1, "--format", "sparql")[0] == 0


def test_corrections(graph):
    rows = [
        "wrong_fact,Vesk Foods,raised,40000000 USD",
        "wrong_fact,Keel Bank,sued,Vesk Foods",
        "right_fact,Halcyra Pharma,acquired,Brindle Labs",
        "right_fact,Keel Bank,raised,€2.5m",
    ]
    write(Path("c.csv"), "\n".join(["action,name,predicate,other_name", *rows]))
    assert graph.build("--corrections", "c.csv")["unmatched_corrections"] == []
    facts = described(graph)
    assert facts.keys() - {DEAL, *SUITS} == {
        ("Halcyra Pharma", "acquired", "Brindle Labs"),
        ("Keel Bank", "raised", "2500000"),
    }
    assert LOAN not in facts
    assert facts["Keel Bank", "raised", "2500000"]["currency"] == "EUR"


def test_corrections_read_amounts_and_dates_however_they_are_written(graph):
    def unmatched(*rows):
        write(Path("c.csv"), "\n".join(["action,name,predicate,other_name", *rows]))
        return graph.build("--corrections", "c.csv", "--relations", "mine.toml")["unmatched_corrections"]

    write(Path("mine.toml"), ALL + '[due]\nsays = "{subject} must repay by {object}"')
    rows = "wrong_fact,Vesk Foods,raised,€40 million", "right_fact,Vesk Foods,due,2030-06-03"
    assert len(unmatched(*rows)) == 1
    assert described(graph).keys() >= {ROUND, ("Vesk Foods", "due", "2030-06-03")}
    assert unmatched("wrong_fact,Vesk Foods,raised,US$40m") == [] and ROUND not in described(graph)


def test_examples_set_a_threshold_once_and_are_erased_with_their_people(graph, asked):
    example = 'wrong = [{subject = "Ada Quill", object = "Keel Bank", text = "Ada Quill sued Keel Bank."}]'
    usual = graph.manifest["options"]["relations"]["min_confidence"]["sued"]
    report = graph.build("--relations", write(Path("mine.toml"), ALL + example))
    assert report["options"]["relations"]["sued"] > usual and len(asked) == 1
    assert "Ada" not in json.dumps(report)
    assert graph.build()["status"] == "unchanged" and len(asked) == 1

    graph.build("--erase", "Ada Quill")
    assert not graph.holds("Quill")
    assert described(graph).keys() == {DEAL, ROUND, LOAN}
    assert [rows for rows in stored_results(graph)["court"].values() if rows] == []
    graph.build("--relations", "mine.toml", "business")
    assert not graph.holds("Quill")


def test_a_deleted_document_takes_its_results_along(graph):
    graph.build("--delete", "deal", "--keep_snapshots", 1)
    assert DEAL not in described(graph) and not graph.holds("Tellwick")


def test_a_text_on_which_the_checker_fails_keeps_its_other_facts_and_is_tried_again(graph, monkeypatch):
    read, mentions = ClaimReader.read, graph.rows("mentions")

    def failing(self, text, *arguments):
        if text == TEXTS["suit"]:
            raise ValueError("odd text")
        return read(self, text, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ClaimReader, "read", failing)
        file = write(Path("mine.toml"), RETYPED)
        assert graph.build("--relations", file, "--max_reject_rate", 0.5)["rejects"] == {"model_failure": 1}
    assert (described(graph).keys(), graph.rows("mentions")) == ({DEAL, ROUND, *SUITS} - {LOAN}, mentions)
    assert graph.build("--input", corpus(Path("corpus.jsonl"), TEXTS))["extraction"]["checked"] == 1
    assert (described(graph).keys(), graph.rows("rejects")) == ({DEAL, ROUND, *SUITS}, [])


def test_a_stopped_run_resumes(graph, monkeypatch, asked):
    file = write(Path("mine.toml"), RETYPED)

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storing, "_derive", full_disk)
        assert graph.attempt("--relations", file)[0] == 5
    graph.build("--relations", file)
    assert len(asked) == len(TEXTS) and described(graph).keys() >= SUITS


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
