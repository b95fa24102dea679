"""Writes `link/names/data/places.json` from the data folder of the `countryinfo` package (MIT).

python -m kgpipe.training.linking.places FOLDER
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from kgpipe.link.names.folding import fold
from kgpipe.link.names.lexicon import DATA

CREDIT = (
    "Countries, demonyms and provinces: countryinfo 1.0.1, MIT License, Copyright (c) 2018 Porimol Chandro. "
    "Additions, model-written: kgpipe/training/linking/place_additions.json."
)
ADDITIONS = Path(__file__).with_name("place_additions.json")


def build_places(folder: Path) -> list[dict[str, Any]]:
    additions = json.loads(ADDITIONS.read_text("utf-8"))
    sources = [json.loads(path.read_text("utf-8")) for path in sorted(folder.glob("*.json"))]
    places: dict[str, dict[str, Any]] = {}

    def place(name: str) -> dict[str, Any]:
        blank = {"name": name, "aliases": [], "demonyms": [], "countries": [], "region": False}
        return places.setdefault(name, blank)

    claims = defaultdict(list)
    for source in sources:
        name = additions["renamed"].get(source["name"], source["name"])
        # Two- and three-letter codes are more often something else: AND, CAN, MAC.
        aliases = [a.strip() for a in [source["name"], *source.get("altSpellings", ())] if len(a) > 3]
        place(name)["aliases"] += [a for a in aliases if a.isascii() and a not in additions["dropped"]]
        place(name)["countries"] = [name]
        for demonym in filter(None, (source.get("demonym") or "").split(",")):
            claims[demonym].append((source.get("population") or 0, name))
        if name in additions["federations"]:
            for province in source["provinces"]:
                place(province)["region"] = True
    for demonym, claimants in claims.items():
        if demonym not in additions["dropped"]:
            place(max(claimants)[1])["demonyms"].append(demonym)  # French is France's, not Martinique's
    for source in sources:
        if source["name"] in additions["federations"]:
            for province in source["provinces"]:
                place(province)["countries"].append(source["name"])
    for region, country in additions["regions"].items():
        place(region).update(region=True, countries=[country])
    for field in ("aliases", "demonyms"):
        for name, added in additions[field].items():
            place(name)[field] += added
    demonyms = {fold(demonym) for row in places.values() for demonym in row["demonyms"]}
    for name, row in places.items():
        row["demonyms"] = sorted({d for d in row["demonyms"] if fold(d) != fold(name)})
        row["aliases"] = sorted(
            {a.removeprefix("The ").removeprefix("the ") for a in row["aliases"]} - {name}
        )
        row["aliases"] = [alias for alias in row["aliases"] if fold(alias) not in demonyms]
    return [places[name] for name in sorted(places)]


def main(folder: str) -> None:
    rows = ",\n".join(json.dumps(row, ensure_ascii=False) for row in build_places(Path(folder)))
    (DATA / "places.json").write_text(
        f'{{"credit": {json.dumps(CREDIT)}, "places": [\n{rows}\n]}}\n', "utf-8"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
