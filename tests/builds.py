"""Building graphs of the toy domain, and reading them as a user would: through the manifest."""

import contextlib
import gzip
import io
import json
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq

from kgpipe import Graph
from kgpipe.cli.main import main
from kgpipe.schema import Schema
from kgpipe.store.rdf.triples import ntriples, snapshot_table


def text(person, firm, town):
    return f"{person} works for {firm}. {person.split()[1]} lives in {town}."


CORPUS = {
    "a": text("Ada Quill", "Acme", "Oslo"),
    "b": text("Ben Rook", "Acme", "Lima"),
    "c": text("Cleo Marsh", "Globex", "Oslo"),
    "d": text("Ada Quill", "Acme", "Lima"),
}
NEWCOMER = text("Dov Lark", "Initech", "Perth")


def write_corpus(path, texts, extra_lines=()):
    lines = [json.dumps({"id": doc_id, "text": body}) for doc_id, body in texts.items()]
    path.write_text("".join(f"{line}\n" for line in [*lines, *extra_lines]), "utf-8")
    return path


def write_files(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, body in texts.items():
        (folder / f"{name}.txt").write_text(body, "utf-8")
    return folder


def run(*arguments):
    """The exit code, standard output and standard error of a command."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    out.flush()
    return code, out.buffer.getvalue().decode(), err.getvalue()


class Output:
    def __init__(self, path):
        self.path = Path(path)

    def attempt(self, *flags):
        # One worker, unless the flags say otherwise: each costs Beam half a second to set up.
        return run("build", "--output", self.path, "--direct_num_workers=1", *flags)

    def build(self, *flags):
        code, self.summary, self.warnings = self.attempt(*flags)
        assert code == 0, self.warnings
        return json.loads((self.path / "report.json").read_bytes())

    @property
    def manifest(self):
        return json.loads((self.path / "manifest.json").read_bytes())

    def edit_manifest(self, **changes):
        (self.path / "manifest.json").write_text(json.dumps(self.manifest | changes))

    def rows(self, table):
        return [
            row
            for path in self.manifest["tables"][table]
            for row in pq.read_table(self.path / path).to_pylist()
        ]

    def texts(self):
        return {row["doc_id"]: row["text"] for row in self.rows("documents")}

    def ids(self):
        return {row["name"]: row["entity_id"] for row in self.rows("entities")}

    def triples(self):
        return b"".join(gzip.decompress((self.path / path).read_bytes()) for path in self.manifest["rdf"])

    def has_the_triples_of_its_tables(self):
        graph, manifest = Graph(self.path), self.manifest
        tables = {name: graph.table(name) for name in manifest["tables"]}
        tables["snapshot"] = snapshot_table([manifest["snapshot"]["number"]])
        terms = Schema.from_manifest(manifest), manifest["options"]["base_iri"]
        parts = (part for name, table in tables.items() for part in ntriples(name, table, *terms).values())
        lines = [line.encode() for part in parts for line in part.to_pylist()]
        return sorted(self.triples().splitlines(keepends=True)) == sorted(lines)

    def files(self):
        return {path.relative_to(self.path).as_posix() for path in self.path.rglob("*") if path.is_file()}

    def content(self, ids=True):
        """Every table, in a form that compares. Without `ids`, an entity goes by its mentions."""
        tables = {name: self.rows(name) for name in self.manifest["tables"]}
        names = {}
        if not ids:
            del tables["redirects"]
            members = defaultdict(set)
            for row in tables["mentions"]:
                members[row["entity_id"]].add((row["doc_id"], row["cluster"]))
            names = {entity_id: sorted(found) for entity_id, found in members.items() if entity_id}
            for row in tables["facts"]:
                target = names.get(row["object_id"], row["object_value"])
                names[row["fact_id"]] = (names[row["subject_id"]], row["predicate"], target)
        return {
            name: sorted(
                repr(
                    {
                        key: names.get(value, value) if key.endswith("_id") else value
                        for key, value in row.items()
                    }
                )
                for row in rows
            )
            for name, rows in tables.items()
        }

    def holds(self, words):
        """Whether any file has these words, once unpacked."""
        for name in self.files():
            data = (self.path / name).read_bytes()
            if name.endswith(".parquet"):
                data = repr(pq.read_table(self.path / name).to_pylist()).encode()
            elif name.endswith(".gz"):
                data = gzip.decompress(data)
            if words.encode() in data:
                return True
        return False


def build_corpus(folder, model):
    """The graph of `CORPUS`."""
    output = Output(folder / "kg")
    output.corpus = write_corpus(folder / "corpus.jsonl", CORPUS)
    output.build("--input", output.corpus, "--model", model)
    return output
