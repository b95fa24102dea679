"""Turns Wikidata's JSON dump, or the result of a query, into a catalogue."""

import bz2
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.entries import ENTRY_SCHEMA, CatalogueEntry
from kgpipe.link.catalogue.lookup import ITEM, WIKIDATA
from kgpipe.link.catalogue.sheets import sheet_rows

BUNDLED_NAME, BUNDLED_FILE = "wikidata", Path(__file__).with_name("wikidata.parquet")

_ROWS_A_GROUP = 50_000
_HUMAN = "Q5"
# Disambiguation pages, categories, templates, lists and names, which no mention means.
_NOT_THINGS = {
    "Q4167410",
    "Q4167836",
    "Q11266439",
    "Q13406463",
    "Q101352",
    "Q202444",
    "Q12308941",
    "Q11879590",
}
_TAGGED = re.compile(r'"(.*)"@[\w-]+|"(.*)"\^\^.*|(.*)@en', re.DOTALL)
_COLUMNS = {
    f"{mark}{variable}": column
    for mark in ("", "?")
    for variable, column in (
        ("item", "id"),
        ("itemlabel", "name"),
        ("itemaltlabel", "aliases"),
        ("itemdescription", "description"),
        ("sitelinks", "sitelinks"),
    )
}


def popularity_of(sitelinks: int) -> float:
    """A guess at page views a month."""
    return 40.0 * sitelinks**2


def read_wikidata(path: Path, language: str, least_sitelinks: int) -> Iterator[CatalogueEntry]:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            head = list(islice(file, 3))
            lines, opening = chain(head, file), "".join(head).lstrip()
            if not opening.startswith(("[", "{")):
                rows = sheet_rows(lines, str(path), ("id", "name"), _COLUMNS)
                yield from _of_results((row for _, row in rows), least_sitelinks)
            elif re.match(r'\[?\s*\{\s*"(head|results|item\w*)"', opening):
                yield from _of_results(_json_results("".join(lines)), least_sitelinks)
            else:
                yield from _of_dump(lines, path, language, least_sitelinks)
    except (OSError, EOFError, ValueError, KeyError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgpipeError(
            f"{path} cannot be read: {cause}. Give a JSON dump, or a query's result."
        ) from error


def _of_dump(lines: Iterable[str], path: Path, language: str, least: int) -> Iterator[CatalogueEntry]:
    for number, line in enumerate(lines, 1):
        if not (line := line.strip().removeprefix("[").rstrip(",]")):
            continue
        try:
            item = json.loads(line)
            sitelinks = len(item.get("sitelinks") or ())
            labels, descriptions, aliases = (item.get(k) or {} for k in ("labels", "descriptions", "aliases"))
            label = labels.get(language) or labels.get("mul")  # the latter serves all languages
            if not (label and ITEM.fullmatch(item["id"])) or sitelinks < least:
                continue
            claims = (item.get("claims") or {}).get("P31", ())
            classes = {claim["mainsnak"].get("datavalue", {}).get("value", {}).get("id") for claim in claims}
            others = (alias["value"] for code in (language, "mul") for alias in aliases.get(code, ()))
            entry = CatalogueEntry(
                WIKIDATA + item["id"],
                label["value"],
                tuple(dict.fromkeys(others)),
                "person" if _HUMAN in classes else "",
                descriptions.get(language, {}).get("value", ""),
                popularity_of(sitelinks),
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise KgpipeError(
                f"Line {number} of {path} is no Wikidata item ({error}). A dump has one to a line."
            ) from error
        if classes.isdisjoint(_NOT_THINGS):
            yield entry


def _json_results(text: str) -> Iterator[dict[str, str]]:
    results = json.loads(text)
    for row in results["results"]["bindings"] if isinstance(results, dict) else results:
        yield {
            _COLUMNS.get(name.lower(), name): value["value"] if isinstance(value, dict) else value
            for name, value in row.items()
        }


def _of_results(rows: Iterable[dict[str, str]], least: int) -> Iterator[CatalogueEntry]:
    """Rows of one item must be adjacent."""
    for given, same in groupby(rows, lambda row: row["id"]):
        if not (item := ITEM.fullmatch(given)):
            raise ValueError(f"{given!r} is no item's id")
        first, *others = ({name: _untagged(cell) for name, cell in row.items()} for row in same)
        aliases = (alias for row in (first, *others) for alias in row.get("aliases", "").split(", ") if alias)
        sitelinks = int(first["sitelinks"]) if first.get("sitelinks") else None
        if first["name"] not in ("", item[1]) and (sitelinks is None or sitelinks >= least):
            yield CatalogueEntry(
                WIKIDATA + item[1],
                first["name"],
                tuple(dict.fromkeys(aliases)),
                "",
                first.get("description", ""),
                None if sitelinks is None else popularity_of(sitelinks),
            )


def _untagged(cell: str) -> str:
    tagged = _TAGGED.fullmatch(cell)
    return tagged[tagged.lastindex or 0] if tagged else cell


def write_catalogue(entries: Iterable[CatalogueEntry], file: IO[bytes]) -> int:
    count, waiting = 0, iter(entries)
    with pq.ParquetWriter(file, ENTRY_SCHEMA, compression="zstd", compression_level=12) as writer:
        while batch := list(islice(waiting, _ROWS_A_GROUP)):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=ENTRY_SCHEMA))
            count += len(batch)
    return count
