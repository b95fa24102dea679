"""Works out the linker's tables of nouns, localities and institutions from extracts of Wikidata (CC0).

python -m kgpipe.training.linking.wikidata FOLDER DOCRED.json.gz

The folder has `entities`, `classes` and `territories`, as `.jsonl.gz`. DocRED says which names are
organisations'.
"""

import gzip
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kgpipe.link.names.descriptions import head_noun, kind_described, places_named
from kgpipe.link.names.folding import fold
from kgpipe.link.names.institutions import head_of, is_plain, members_of, owner_splits
from kgpipe.link.names.lexicon import DATA, gazetteer, localities, noun_kinds, vocabulary

Record = dict[str, Any]

# The first class that a thing descends from gives its kind: a municipality is an organisation too.
_KINDS = (
    ("person", {"Q5", "Q215627"}),
    ("place", {"Q56061", "Q486972", "Q3024240", "Q271669", "Q15324"}),
    ("organization", {"Q43229", "Q2088357"}),
    ("place", {"Q618123", "Q811979", "Q82794"}),
)
_PUBLIC_BODIES = {"Q2659904", "Q7278", "Q11204", "Q41487", "Q772547", "Q35535"}
_BUSINESSES = {"Q4830453", "Q11033", "Q1002697", "Q15265344", "Q4438121"}  # with the media and sports clubs
_SETTLEMENT = "Q486972"
_ALSO_TOWNS = {"capital", "metropolis", "municipality", "seat"}  # as in "county seat"
_ALSO_FIRMS = {"bank"}  # of the public bodies
_LEAST_COUNTRIES = 3
_LEAST_USES = 3


def read_records(folder: Path, name: str) -> list[Record]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def class_kinds(classes: list[Record]) -> dict[str, str]:
    return {
        row["label"]: next(
            (kind for kind, roots in _KINDS if not roots.isdisjoint(row["ancestors"])), "other"
        )
        for row in classes
    }


def kind_by_types(entity: Record, kinds: dict[str, str]) -> str:
    found = Counter(kinds[label] for label in entity.get("types", ()) if label in kinds)
    if "human" in entity.get("types", ()):
        return "person"
    return max(found, key=lambda kind: (kind != "other", found[kind], kind), default="")


def prominence(entity: Record) -> tuple[int, int]:
    """Well-known things are in more of the extracts, and got their ids early."""
    return -len(entity["sources"]), int(entity["id"][1:])


def noun_rows(entities: list[Record], classes: list[Record]) -> Iterator[tuple[str, str]]:
    """What typed entities' descriptions show of a noun counts first, and then the class of its name."""
    kinds, votes = class_kinds(classes), defaultdict[str, Counter[str]](Counter)
    for label, kind in kinds.items():
        votes[head_noun(label)][kind] += _LEAST_USES if " " not in label else 1
    for entity in entities:
        if kind := kind_by_types(entity, kinds):
            votes[head_noun(entity["description"])][kind] += 1
    for noun, counts in sorted(votes.items()):
        ((kind, count),) = counts.most_common(1)
        if noun.isalpha() and noun.isascii() and count >= max(2, 0.7 * counts.total()):
            yield noun, kind


def _nouns_under(classes: list[Record], roots: set[str]) -> set[str]:
    """Those whose classes mostly descend from these."""
    votes = defaultdict(list)
    for row in classes:
        votes[head_noun(row["label"])].append(not roots.isdisjoint(row["ancestors"]))
    return {noun for noun, found in votes.items() if 2 * sum(found) >= len(found)}


def locality_rows(
    entities: list[Record], classes: list[Record], territories: list[Record]
) -> Iterator[tuple[str, int, str, str]]:
    places, towns = gazetteer().places, _nouns_under(classes, {_SETTLEMENT}) | _ALSO_TOWNS
    numbers = {fold(row["name"]): int(row["qid"][1:]) for row in territories if row.get("qid")}
    for entity in sorted(entities, key=prominence):
        description = entity.get("description", "")
        around = [place for place in places_named(description) if place.countries]
        if head_noun(description) not in towns or not around or entity["sources"] == ["nsi"]:
            continue
        # "Capital of Georgia" is the country's, since the state's towns name the United States too.
        country = next((p.countries[0] for p in around[::-1] if len(p.countries) == 1), around[-1].key)
        region = next((p.key for p in around if p.is_region and country in p.countries), "")
        label = fold(entity["label"]).removeprefix("the ")
        for name in sorted({label} | (set(map(fold, entity["aliases"])) & places.keys())):
            is_better_known = len(entity["sources"]) > 1 and prominence(entity)[1] < numbers.get(name, 0)
            if name not in places or (places[name].is_region and is_better_known):
                yield name, 1, region if region != country else "", country
    countries = {row["code"]: places.get(fold(row["name"])) for row in territories}
    for row in territories:
        if (parent := countries.get(row.get("parent"))) and fold(row["name"]) not in places:
            yield from ((fold(row["name"]), 0, "", country) for country in parent.countries[:1])


def institution_words(
    entities: list[Record], classes: list[Record], articles: list[Record]
) -> tuple[set[str], set[str]]:
    """Nouns that follow the names of several places, in names of organisations other than firms, and the
    words that stand before those nouns."""
    public = _nouns_under(classes, _PUBLIC_BODIES) - _ALSO_FIRMS
    firms = _nouns_under(classes, _BUSINESSES) - public
    owners, is_body, is_firm = defaultdict(set), defaultdict(list), defaultdict(list)
    splits = set()
    labelled = {(fold(m["name"]), m["type"]) for a in articles for found in a["vertexSet"] for m in found}
    for name, label in labelled:
        for owner, rest in owner_splits(name):
            owners[head := head_of(rest.split())].add(owner)
            is_body[head].append(label == "ORG")
            splits.add((owner, rest))
    for entity in entities:
        described = head_noun(entity.get("description", ""))
        if described in firms or noun_kinds().get(described) == "organization":
            is_firm[head_of(fold(entity["label"]).split() or [""])].append(described in firms)
        for owner, rest in (split for name in _names(entity) for split in owner_splits(name)):
            owners[head_of(rest.split())].add(owner)
            splits.add((owner, rest))
    heads = {
        head
        for head, found in owners.items()
        if len(found) >= _LEAST_COUNTRIES and (head in public or 3 * sum(is_firm[head]) <= len(is_firm[head]))
        if head in public or sum(is_body[head]) >= max(_LEAST_USES, 0.75 * len(is_body[head]))
        if head in public or noun_kinds().get(head) not in ("other", "person")
    }
    users = defaultdict(set)
    for owner, rest in splits:
        for word in rest.split() if head_of(rest.split()) in heads else ():
            users[word].add(owner)
    names = {*vocabulary().ordinary, *gazetteer().places, *gazetteer().demonyms, *localities(), *heads}
    return heads, {word for word, found in users.items() if len(found) > 1 and len(word) > 4} - names


def institution_rows(entities: list[Record], heads: set[str]) -> Iterator[tuple[str, str]]:
    owners, bearers = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for entity in entities:
        description = entity.get("description", "")
        countries = {c for place in places_named(description)[-1:] for c in place.countries[:1]}
        for name in _names(entity):
            if kind_described(description) != "other" and description and entity["sources"] != ["nsi"]:
                bearers[name].add(entity["id"])
                owners[name] |= countries
            for owner, rest in owner_splits(name):
                if kind_described(description) == "organization" or head_of(rest.split()) in heads:
                    owners[rest].add(owner)
    for name, found in sorted(owners.items()):
        if " " not in name or not is_plain(words := name.split()):
            continue
        if head_of(words) not in heads:
            if len(found) > _LEAST_COUNTRIES and len(bearers[name]) != 1:
                yield name, "shared"
        elif len(bearers[name]) == 1 and len(found) <= 1 and not members_of(name):
            yield name, "proper"
    parties = {members_of(name) for name, found in owners.items() if len(found) > 1 and name.count(" ") < 3}
    yield from ((name, "shared") for name in sorted(filter(None, parties)) if is_plain(name.split()[:-1]))


def _names(entity: Record) -> set[str]:
    return {fold(name).removeprefix("the ") for name in (entity["label"], *entity["aliases"])} - {""}


def _write(table: str, header: str, rows: Iterable[tuple[Any, ...]]) -> None:
    lines = [header.replace(" ", "\t"), *dict.fromkeys("\t".join(map(str, row)) for row in rows)]
    (DATA / table).write_text("\n".join(lines) + "\n", "utf-8")


def main(folder: str, docred: str) -> None:
    entities, classes, territories = (
        read_records(Path(folder), name) for name in ("entities", "classes", "territories")
    )
    # Each table is read in making the next.
    _write("nouns.tsv", "noun kind", noun_rows(entities, classes))
    located = sorted(locality_rows(entities, classes, territories), key=lambda row: row[0])
    _write("localities.tsv", "name is_settlement region country", located)
    with gzip.open(docred) as file:
        heads, modifiers = institution_words(entities, classes, json.load(file))
    rows = [(head, "heads") for head in sorted(heads)] + [(word, "modifiers") for word in sorted(modifiers)]
    _write("institutions.tsv", "name use", rows)
    _write("institutions.tsv", "name use", [*rows, *institution_rows(entities, heads)])


if __name__ == "__main__":
    main(*sys.argv[1:])
