"""Nothing that goes wrong with a night's input, the machine or the stored files costs the graph its facts."""

import errno
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgpipe.extract.extractor import Extractor
from kgpipe.read import LocalFileSystem
from tests.builds import CORPUS, NEWCOMER, Output, text, write_corpus, write_files

EDITED = text("Cleo Marsh", "Globex", "Perth")


@pytest.mark.parametrize(
    ("error", "always"),
    [
        (RuntimeError("CUDA error: launch failure"), False),
        (MemoryError(), False),
        (ValueError("driver"), True),
    ],
)
def test_a_fault_of_the_machine_fails_the_run(graph, tmp_path, monkeypatch, error, always):
    extract = Extractor.extract

    def failing(self, texts):
        if always or EDITED in texts:
            raise error
        return extract(self, texts)

    monkeypatch.setattr(Extractor, "extract", failing)
    before = graph.content()
    edits = write_corpus(tmp_path / "edits.jsonl", {"c": EDITED})
    code, _, message = graph.attempt("--input", edits, "--max_reject_rate", 1)
    assert (code, graph.content()) == (6, before)
    assert type(error).__name__ in message


def test_a_document_whose_new_text_fails_keeps_its_last_good_facts(graph, tmp_path, monkeypatch):
    extract, before = Extractor.extract, graph.content()
    edits = write_corpus(tmp_path / "edits.jsonl", {"c": EDITED})
    with monkeypatch.context() as patch:
        patch.setattr(
            Extractor, "extract", lambda self, texts: 1 / 0 if EDITED in texts else extract(self, texts)
        )
        assert graph.build("--input", edits, "--max_reject_rate", 1)["rejects"] == {"model_failure": 1}
    assert graph.content() | {"rejects": []} == before
    assert graph.build("--input", graph.path.parent / "none*")["rows"]["rejects"] == 1
    graph.build("--input", edits)
    assert (graph.texts()["c"], graph.rows("rejects")) == (EDITED, [])


@pytest.mark.parametrize("name", ["night.jsonl.gz", "night.parquet"])
@pytest.mark.parametrize("error", [ConnectionError("503 Slow Down"), OSError(errno.EIO, "I/O error")])
def test_a_failed_read_is_no_reject(graph, tmp_path, monkeypatch, name, error):
    path = tmp_path / name
    pq.write_table(pa.table({"text": [NEWCOMER]}), path)

    class Failing(io.BytesIO):
        reads = 0

        def read(self, size=-1):
            self.reads += 1
            if self.reads > 1:
                raise error
            return super().read(size)

    data = gzip.compress(json.dumps({"text": NEWCOMER}).encode()) if "gz" in name else path.read_bytes()
    monkeypatch.setattr(LocalFileSystem, "open", lambda *_: Failing(data))
    code, _, message = graph.attempt("--input", path, "--max_reject_rate", 1)
    assert (code, graph.rows("rejects")) == (6, [])
    assert name in message
    assert "Traceback" not in message


def test_emptied_files_replace_nothing(tiny_model, tmp_path):
    corpus, output = write_files(tmp_path / "corpus", CORPUS), Output(tmp_path / "kg")
    output.build("--input", corpus, "--model", tiny_model)
    before = output.content()
    write_files(corpus, dict.fromkeys(CORPUS, "") | {"a": "\n"})
    code, _, message = output.attempt("--input", corpus)
    assert (code, output.content()) == (3, before)
    assert "emptied (4)" in message
    output.build("--input", corpus, "--prune", "--max_reject_rate", 1)
    assert output.content() | {"rejects": []} == before


@pytest.mark.parametrize("tonight", ["monday.jsonl", "tuesday.jsonl"])
def test_an_empty_dump_prunes_nothing(graph, tmp_path, tonight):
    (feed := tmp_path / "feed").mkdir()
    graph.build("--input", write_corpus(feed / "monday.jsonl", {"e": NEWCOMER}))
    (feed / "monday.jsonl").unlink()
    (feed / tonight).touch()
    assert graph.build("--input", graph.corpus, feed, "--prune")["documents"]["spared"] == 1
    assert "e" in graph.texts()


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_linked_folder_that_is_offline_is_not_pruned(tiny_model, tmp_path, leaves_mount_point):
    corpus, share = write_files(tmp_path / "corpus", CORPUS), write_files(tmp_path / "share", {"e": NEWCOMER})
    (corpus / "linked").symlink_to(share)
    output = Output(tmp_path / "kg")
    output.build("--input", corpus, "--model", tiny_model)
    share.rename(tmp_path / "away")
    if leaves_mount_point:
        share.mkdir()
    (corpus / "b.txt").unlink()
    report = output.build("--input", corpus, "--prune")
    assert (report["documents"]["pruned"], report["files"]["skipped"]) == (1, {"offline": 1})
    assert NEWCOMER in output.texts().values()
    assert "until 1 more run changes the graph" in output.summary


def test_ids_that_restart_in_each_file_stop_the_run_and_the_remedy_works(tiny_model, tmp_path):
    jan, feb, output = tmp_path / "jan.csv", tmp_path / "feb.csv", Output(tmp_path / "kg")
    jan.write_text(f"id,text\n1,{CORPUS['a']}\n2,{CORPUS['b']}\n")
    feb.write_text(f"id,text\n1,{NEWCOMER}\n2,{CORPUS['c']}\n")
    output.build("--input", jan, "--model", tiny_model)
    before, ids = output.content(), output.ids()
    code, _, message = output.attempt("--input", feb)
    assert (code, output.content()) == (3, before)
    assert "--ids_per_file" in message

    output.build("--input", feb, "--ids_per_file")
    assert sorted(output.texts()) == ["feb.csv#1", "feb.csv#2", "jan.csv#1", "jan.csv#2"]
    assert output.ids().items() > ids.items()
    assert output.build("--input", jan, feb, "--delete", 1)["unknown_ids"] == ["1"]
    assert len(output.texts()) == 4


@pytest.mark.parametrize("name", ["table.csv", "table.parquet", "cut.parquet"])
def test_an_unreadable_table_counts_by_its_rows(graph, tmp_path, name):
    path, stories = tmp_path / name, [f"{NEWCOMER} {number}" for number in range(2_000)]
    if name == "table.csv":
        path.write_text("\n".join(["story", *stories]))
    else:
        pq.write_table(pa.table({"story": stories}), path)
        path.write_bytes(path.read_bytes()[: -100 if name == "cut.parquet" else None])
    good = write_corpus(tmp_path / "good.jsonl", {f"copy{number}": CORPUS["a"] for number in range(30)})
    code, _, message = graph.attempt("--input", good, path)
    assert code == 3
    assert name in message


@pytest.mark.parametrize(
    "part", ["facts", "entities", "mentions", "redirects", "extractions", "documents", "rdf", "snapshot.json"]
)
def test_damage_is_noticed_and_mended_with_the_same_ids(graph, tmp_path, part):
    (sheet := tmp_path / "corrections.csv").write_text("action,name,other_name\nmust_link,Acme,Globex\n")
    graph.build("--corrections", sheet)
    before, triples = graph.content(), graph.triples().replace(b'Number> "2"', b'Number> "3"')
    assert before["redirects"]
    path = graph.path / "snapshots" / graph.manifest["snapshot"]["name"] / part
    if part in ("documents", "extractions"):
        path = min(graph.path.glob(f"segments/*/{part}.parquet"))
    if part == "mentions":
        path = graph.path / graph.manifest["tables"][part][0]
    path = min(path.iterdir()) if path.is_dir() else path
    if part in ("entities", "extractions"):
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    if part == "documents":
        code, _, message = graph.attempt()
        assert (code, "--input" in message) == (5, True)
    report = graph.build(*["--input", graph.corpus] * (part == "documents"))
    assert report["repaired"] == [path.relative_to(graph.path).as_posix()]
    assert part in graph.summary
    assert (graph.content(), graph.triples()) == (before, triples)


def test_a_night_with_nothing_new_succeeds(graph, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (empty := tmp_path / "empty.jsonl").touch()
    for given in (inbox, inbox / "*.jsonl", empty):
        assert graph.build("--input", given)["status"] == "unchanged"
    assert graph.attempt("--input", tmp_path / "inbx")[0] == 2
    assert graph.attempt("--input", empty, "--prune", "--force_prune")[0] == 3


def test_an_output_that_cannot_be_written_exits_5(graph, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("filelock.FileLock.acquire", read_only)  # permissions do not hold root back
    code, _, message = graph.attempt("--input", graph.corpus)
    assert (code, "Read-only" in message) == (5, True)
