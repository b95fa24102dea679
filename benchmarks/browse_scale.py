"""How fast `kgpipe show` and the page of `kgpipe explore` answer on a synthetic graph of a million facts.

    python benchmarks/browse_scale.py FOLDER [--facts 1000000]

The graph is written to FOLDER, unless it is there already, in parts of the size that a build writes. One
entity is the object of a twentieth of the facts. Each figure is the median of five runs, with the files in
the system's cache. A view of the page counts all its requests, one after another, but no drawing.
"""

import argparse
import itertools
import json
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import duckdb
import pyarrow as pa

from kgpipe.facts.literals import YEAR
from kgpipe.schema import schema_file
from kgpipe.serve.browse.database import Database
from kgpipe.serve.explorer.server import ExplorerServer
from kgpipe.serve.snapshot import Snapshot
from kgpipe.store.parquet import parquet_bytes
from kgpipe.store.storage import LocalStorage
from kgpipe.store.tables import TABLE_NAMES, conform, table_schema

DOCUMENTS_IN_A_PART = 660  # of 3,000 characters
RUNS = 5
VIEWS = itertools.count()

# Each table's query gives a column `part`. Entity 0 is the hub, and fact 0 is stated by every document.
MACROS = """
    CREATE MACRO id(kind, n) AS kind || left(md5(kind || n), 20);
    CREATE MACRO pick(n, salt, size) AS (hash(n * 16 + salt) % size)::BIGINT;
    CREATE MACRO word(n) AS translate((hash(n) % 10000000)::TEXT, '0123456789', 'aeiokrlntm');
    CREATE MACRO name_of(n) AS 'A' || word(n % 5000) || ' B' || word(n + 5000);
    CREATE MACRO document(n) AS 'story-' || n;"""
QUERIES = {
    "documents": """
        SELECT n AS part, document(n) AS doc_id, 'news.jsonl:' || n AS source, name_of(n) AS title,
               array_to_string([words[pick(n, 0, 20000) * k % 19997 + 1] FOR k IN range(1, 376)], ' ')
               AS text
        FROM range({documents}) t(n), (SELECT list(word(w)) AS words FROM range(20000) t(w))
        ORDER BY doc_id""",
    "entities": """
        SELECT n AS part, id('e', n) AS entity_id, name_of(n) AS name, 'LOC' AS type,
               ['B' || word(n + 5000), 'Old ' || name_of(n)][:n % 3] AS aliases,
               greatest(1, {documents} // (n + 1)) AS doc_count
        FROM range({entities}) t(n) ORDER BY entity_id""",
    "mentions": """
        SELECT n // 50 AS part, document(n // 50) AS doc_id, n % 50 * 56 AS start, start + 7 AS "end",
               word(n) AS text, 'LOC' AS type, n % 25 AS cluster,
               id('e', if(n % 25 = 0, 0, pick(n // 50 * 25 + n % 25, 1, {entities}))) AS entity_id
        FROM range({documents} * 50) t(n) ORDER BY doc_id, start""",
    "facts": """
        SELECT pick(n, 2, {entities} - 1) + 1 AS part, id('f', n) AS fact_id, id('e', part) AS subject_id,
               {predicates}[pick(n, 3, 40) + 1] AS predicate, 'relation ' || predicate AS predicate_label,
               if(n % 10 = 9, NULL, id('e', if(n % 20 = 0, 0, pick(n, 4, {entities})))) AS object_id,
               if(n % 10 = 9, (1900 + n % 120)::TEXT, NULL) AS object_value,
               if(n % 10 = 9, '{year}', NULL) AS object_datatype,
               0.5 + pick(n, 5, 500000) / 1e6 AS confidence,
               if(n = 0, {documents}, 1) AS doc_count, n % 1000 = 9 AS conflict
        FROM range({facts}) t(n) ORDER BY subject_id""",
    "evidence": """
        SELECT pick(n, 2, {entities} - 1) + 1 AS part, id('f', n) AS fact_id, document(d) AS doc_id,
               1 AS subject_cluster, 'P17' AS predicate, 0 AS object_cluster,
               0.5 + pick(n + d, 5, 500000) / 1e6 AS confidence,
               [{{start: n % 20 * 128, "end": n % 20 * 128 + 127}}] AS spans
        FROM (SELECT n, pick(n, 6, {documents}) AS d FROM range(1, {facts}) t(n)
              UNION ALL SELECT 0, d FROM range({documents}) t(d))""",
    "merges": """
        SELECT if(n % 20 = 0, 0, pick(n, 7, {entities})) AS part, id('e', part) AS entity_id,
               document(pick(n, 8, {documents})) AS doc_id, 0 AS cluster, name_of(part) AS name,
               document(pick(n, 9, {documents})) AS other_doc_id, 0 AS other_cluster, name AS other_name,
               0.99 AS score, 'same name' AS reason
        FROM range({documents} * 25 - {entities}) t(n) ORDER BY entity_id""",
}


def write_graph(folder: Path, facts: int) -> None:
    schema = json.loads(schema_file("docred.json").read_text("utf-8"))
    sizes = {"facts": facts, "entities": facts * 3 // 10, "documents": facts // 20}
    parts = -(-sizes["documents"] // DOCUMENTS_IN_A_PART)
    storage = LocalStorage(str(folder))
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false;" + MACROS)
    tables: dict[str, list[str]] = {}
    for name in TABLE_NAMES:
        shards = [table_schema(name).empty_table()]
        if name in QUERIES:
            query = QUERIES[name].format(**sizes, predicates=list(schema["relations"]), year=YEAR)
            db.execute(f"CREATE OR REPLACE TABLE rows AS {query}")
            shards = [pa.table(db.sql(f"FROM rows WHERE part % {parts} = {part}")) for part in range(parts)]
        tables[name] = [f"{name}/part-{number:05}.parquet" for number in range(len(shards))]
        for path, shard in zip(tables[name], shards, strict=True):
            storage.write(path, parquet_bytes(conform(name, shard)))
    manifest = {"format_version": 1, "tables": tables, "rdf": [], "schema": schema}
    (folder / "manifest.json").write_text(json.dumps(manifest | {"options": {"base_iri": "urn:x:"}}))


def report(label: str, action: Callable[[], object]) -> None:
    def processor_time() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    walls, processors = [], []
    for _ in range(RUNS):
        wall, processor = time.perf_counter(), processor_time()
        action()
        walls.append(time.perf_counter() - wall)
        processors.append(processor_time() - processor)
    print(
        f"{label:<36}{statistics.median(walls):6.2f} s{statistics.median(processors):6.2f} s CPU", flush=True
    )


def show(folder: Path, name: list[str], expected: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "kgpipe", "show", str(folder), *name], capture_output=True, text=True
    )
    assert expected in done.stdout + done.stderr, done


def view(server: ExplorerServer, paths: list[str]) -> None:
    unseen = next(VIEWS) / 1e6  # a filter that drops nothing, but that the server has no answer ready for
    for path in paths:
        connection = HTTPConnection("127.0.0.1", server.server_address[1])
        connection.request("GET", f"/api/{path}{'&' if '?' in path else '?'}min={unseen}")
        response = connection.getresponse()
        assert response.status == 200 and json.load(response), path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--facts", type=int, default=1_000_000)
    args = parser.parse_args()
    if not (args.folder / "manifest.json").exists():
        write_graph(args.folder, args.facts)

    snapshot = Snapshot.open(args.folder)
    db = Database(snapshot)
    (hub, hub_name), *_, (plain, plain_name) = db.rows(
        "SELECT entity_id, name FROM entities ORDER BY doc_count DESC, entity_id LIMIT 100"
    )
    [(fact, predicate)] = db.rows("SELECT fact_id, predicate FROM facts ORDER BY doc_count DESC LIMIT 1")
    [(total, on_hub)] = db.rows("SELECT count(*), count(*) FILTER (object_id = ?) FROM facts", hub)
    print(f"{total:,} facts, of which {on_hub:,} point to the hub")

    for label, name, expected in (
        ("show, the whole graph", [], f"{total:,} facts"),
        ("show, an ordinary entity", [plain_name], "→"),
        ("show, the hub", [hub_name], "These are 50 of"),
        ("show, a misspelled name", [hub_name + "x"], hub_name),
    ):
        report(label, partial(show, args.folder, name, expected))

    with ExplorerServer(snapshot, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for label, paths in {
            "overview": ["overview", "map"],
            "search, one letter": ["search?q=a"],
            "search, a name": [f"search?q={quote(hub_name)}"],
            "search, a misspelled name": [f"search?q={quote(hub_name)}x"],
            "an ordinary entity": [f"entity?id={plain}", f"neighbours?id={plain}"],
            "the hub": [f"entity?id={hub}", f"neighbours?id={hub}"],
            "more of the hub's facts": [f"group?id={hub}&incoming=1&relation={predicate}&offset=50"],
            "the hub's documents": [f"entity?id={hub}", f"mentions?id={hub}"],
            "the hub's merges": [f"entity?id={hub}", f"merges?id={hub}"],
            "a fact of every document": [f"fact?id={fact}", f"evidence?id={fact}"],
        }.items():
            report(f"page, {label}", partial(view, server, paths))
        server.shutdown()


if __name__ == "__main__":
    main()
