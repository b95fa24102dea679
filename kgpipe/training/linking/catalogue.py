"""Works out the bundled catalogue from extracts of Wikidata (CC0).

python -m kgpipe.training.linking.catalogue FOLDER
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.catalogue.lookup import WIKIDATA
from kgpipe.link.catalogue.wikidata import BUNDLED_FILE, write_catalogue
from kgpipe.training.linking.wikidata import class_kinds, kind_by_types, read_records

# Guesses at page views, where an extract has none. One holds well-known things, and two a long tail.
_POPULARITY = {"fb15k": 20_000, "wikitrivia": 20_000, "nsi": 500, "bear": 500}
_OF_A_COUNTRY, _OF_A_TERRITORY = 300_000, 20_000
_MOST_ALIASES = 20


def entries(folder: Path) -> Iterator[CatalogueEntry]:
    kinds = class_kinds(read_records(folder, "classes"))
    territories = {row["qid"]: row for row in read_records(folder, "territories") if row.get("qid")}
    entities = {row["id"]: row for row in read_records(folder, "entities")}
    for item in sorted(entities.keys() | territories.keys(), key=lambda item: int(item[1:])):
        territory = territories.get(item, {})
        entity = entities.get(item) or {"label": territory["name"], "aliases": [], "sources": []}
        if entity["label"].islower():  # a concept
            continue
        popularity = entity.get("page_views") or sum(_POPULARITY[source] for source in entity["sources"])
        if territory:
            popularity = max(popularity, _OF_A_COUNTRY if territory.get("is_country") else _OF_A_TERRITORY)
        aliases = [*entity["aliases"][:_MOST_ALIASES], territory.get("name", "")]
        yield CatalogueEntry(
            WIKIDATA + item,
            entity["label"],
            tuple(dict.fromkeys(a for a in aliases if any(map(str.isalpha, a)) and a != entity["label"])),
            "place" if territory else kind_by_types(entity, kinds),
            entity.get("description", ""),
            float(popularity),
        )


if __name__ == "__main__":
    with BUNDLED_FILE.open("wb") as file:
        print(write_catalogue(entries(Path(sys.argv[1])), file), "entries")
