"""The recipes run as they are printed, the reference agrees with the schemas, and links lead somewhere."""

import json
import re
import shutil
from pathlib import Path

import duckdb
import pytest

from kgpipe.facts.confidence import combined_support
from kgpipe.facts.signatures import document_signature
from kgpipe.schema import schema_file

DOCS = Path(__file__).parents[2] / "docs"
RECIPES = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "recipes.md").read_text("utf-8"), re.DOTALL)
# What each recipe, in order, must find in the test graph.
FINDINGS = [
    r"Marie Curie +Warsaw\nPierre Curie +Paris",
    r"spouse +Pierre Curie +0\.8 +curie\.txt",
    r"Poland +1",
    r"'Marie Curie', 'spouse', 'Pierre Curie', 0\.8, 'Curie married Pierre Curie\.'",
    r"^\[\('Marie Curie', 'date of birth', \['1867-11-07', '1868'\]\)\]",
    r"Marie Curie +4",
    r"^\[.Odd Club.*\nPierre Curie - Marie Curie - Warsaw",
    r"'doc_count': 2.*\n\['France', 'Paris', 'Paris', 'Poland', 'Texas', 'Warsaw'\]",
    r"born in Warsaw",
]


@pytest.fixture(scope="module")
def beside_kg(graph_dir, tmp_path_factory):
    folder = shutil.copytree(graph_dir, tmp_path_factory.mktemp("recipes") / "kg")
    for table, files in json.loads((folder / "manifest.json").read_text())["tables"].items():
        (folder / "current" / table).mkdir(parents=True)
        for file in files:
            shutil.copy(folder / file, folder / "current" / table)
    return folder.parent


@pytest.mark.parametrize(
    ("recipe", "finding"), list(zip(RECIPES, FINDINGS, strict=True)), ids=range(len(RECIPES))
)
def test_recipe(recipe, finding, beside_kg, kgpipe, monkeypatch, capsys):
    monkeypatch.chdir(beside_kg)
    language, code = recipe
    if language == "sparql":
        output = kgpipe("query", "kg", code)[1]
    elif language == "sql":
        output = str(duckdb.connect().sql(code).fetchall())
    else:
        exec(code, {})
        output = capsys.readouterr().out
    assert re.search(finding, output), output


def test_the_reference_lists_every_column():
    sections = (DOCS / "output.md").read_text("utf-8").split("\n#")
    for name, table in json.loads(schema_file("tables.json").read_text("utf-8")).items():
        (section,) = [section for section in sections if section.startswith(f"## `{name}`")]
        assert re.findall(r"^\| `(\w+)` \| `(.+?)`", section, re.MULTILINE) == [
            (column["name"], column["type"] + "?" * column.get("nullable", False))
            for column in table["columns"]
        ]


def test_the_worked_example_of_confidence():
    documents = [(0.8, document_signature(text)) for text in ("one text", "and another")]
    assert round(combined_support(documents).confidence, 2) == 0.86


def test_every_link_leads_to_a_file_and_its_heading():
    broken = []
    for page in (*DOCS.glob("*.md"), *DOCS.parent.glob("*.md"), *DOCS.parent.glob("labels/*.md")):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
