import bz2
import gzip
import json
import os
import textwrap
import unicodedata
from collections import defaultdict

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pyoxigraph
import zstandard

from tests.builds import Output, text

PARAGRAPHS = [
    "Irène Joliot-Curie was a French chemist. She was born on 12 September 1897 in Paris, France, and was "
    'Marie Curie\'s daughter. She wrote "Les Radioéléments naturels" in 1946.',
    "Frédéric Joliot, her husband, was a member of the French Communist Party until his death in 1958.",
]
CLEAN = "\n\n".join(PARAGRAPHS)


def test_files_as_people_save_them_give_the_same_graph(tmp_path, make_pdf):
    quoted = '"' + CLEAN.replace('"', '""') + '"'
    wrapped = [textwrap.wrap(paragraph, 72, break_on_hyphens=False) for paragraph in PARAGRAPHS]
    files = {
        "clean.txt": CLEAN.encode(),
        "bom.txt": CLEAN.encode("utf-8-sig"),
        "wide.TXT": CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "curly.txt": CLEAN.replace("'", "’").replace(' "', " “").replace('"', "”").encode("cp1252"),
        "decomposed.txt": unicodedata.normalize("NFD", CLEAN).encode(),
        "unbreakable.txt.bz2": bz2.compress(CLEAN.replace(" ", "\xa0").encode()),
        "wrapped [1].txt": "\r\n\r\n".join("\r\n".join(lines) for lines in wrapped).encode(),
        "excel.csv": f"Export;\r\n;\r\n ID ;TEXT\r\ncsv;{quoted}\r\n;\r\n".encode("cp1252"),
        "table.tsv.gz": gzip.compress(f"id\ttext\ntsv\t{quoted}\n".encode()),
        "lines.json.zst": zstandard.compress(2 * (json.dumps({"id": "json", "body": CLEAN}) + "\n").encode()),
        "notes.md": CLEAN.replace("Paris", "[**Paris**](paris.md)").encode(),
        "page.html": "<nav>Berlin</nav><main><p>{}<p>{}</main>".format(*PARAGRAPHS).encode(),
        "print.pdf": make_pdf([*wrapped[0], *wrapped[1]]),
    }
    folder = tmp_path / "my corpus"
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    pq.write_table(pa.table({"id": ["parquet"], "text": [CLEAN]}), folder / "table.parquet")
    word = docx.Document()
    for paragraph in PARAGRAPHS:
        word.add_paragraph(paragraph)
    word.save(folder / "word.docx")

    graph = Output(folder / "kg")
    graph.build("--input", folder)

    texts, found = graph.texts(), defaultdict(set)
    for row in graph.rows("mentions"):
        assert texts[row["doc_id"]][row["start"] : row["end"]] == row["text"]
        found[row["doc_id"]].add((row["cluster"], row["type"], row["entity_id"]))
    for row in graph.rows("evidence"):
        found[row["doc_id"]].add((row["fact_id"], row["confidence"]))
    assert (len(texts), graph.rows("rejects")) == (len(files) + 2, [])
    assert graph.rows("facts")
    assert found == dict.fromkeys(texts, found["my corpus/clean.txt"])


def test_awkward_text_in_names_ids_and_file_names_survives(tmp_path):
    awkward = "<a href='x'> \"q\" \\n \\ [/b] %zz {x} \x01\x1b\x7f\t\n\u2028\U0001f600"
    story = text("Ada Quill", "Acme", "Oslo")
    names = [
        'Dwayne "The Rock" Johnson',
        "Marie\\Curie",
        "Jean <Luc> Picard",
        "Anna\x01 Be\x00rg",
        "Jo\ud800n Dale",
    ]
    texts = {
        f"{awkward}\0{number}": f"{name} was born on 2 May 1972 in Paris, France. {awkward}"
        for number, name in enumerate(names)
    }
    folder = tmp_path / "corpus"
    folder.mkdir()
    lines = [
        json.dumps({"id": doc_id, "title": awkward + "\udfff", "text": body})
        for doc_id, body in texts.items()
    ]
    (folder / f"{awkward.replace('/', '')}.jsonl").write_text("\n".join([*lines, "{broken"]), "utf-8")
    (folder / f"{awkward.replace('/', '')}.txt").write_text(story)
    (folder / os.fsdecode(b"caf\xe9.txt")).write_text(story)

    graph = Output(tmp_path / "kg")
    graph.build("--input", folder, "--max_reject_rate", "0.5")

    assert graph.texts() == {
        **{doc_id: body.replace("\ud800", "\ufffd") for doc_id, body in texts.items()},
        f"corpus/{awkward.replace('/', '')}.txt": story,
        "corpus/caf\\udce9.txt": story,
    }
    assert [row["source"] for row in graph.rows("rejects")] == [f"corpus/{awkward.replace('/', '')}.jsonl:6"]
    triples = pyoxigraph.parse(graph.triples(), pyoxigraph.RdfFormat.N_TRIPLES)
    literals = {triple.object.value for triple in triples if isinstance(triple.object, pyoxigraph.Literal)}
    assert set(graph.ids()) <= literals
    assert any(set(name) & set('"\\<') for name in graph.ids())
    assert "\x1b" not in graph.summary + graph.warnings
