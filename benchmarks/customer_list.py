"""How well a customer list under legal names joins business text.

    python benchmarks/customer_list.py meantime/documents.jsonl.gz benchmarks/customers/meantime.csv
    python benchmarks/customer_list.py core/train.jsonl.gz benchmarks/customers/core_2.csv --lines 401 800

The lists are model-written. A firm's `written` column has its name as the text writes it, and the firm is
matched if most clusters of that name get its id. A row without one is an invented namesake,
which nothing may match. A firm that the model does not find counts as missed.
"""

import argparse
import csv
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from kgpipe import Extractor
from kgpipe.labelled.docred import join_tokens
from kgpipe.link.catalogue.entries import CatalogueEntry, read_catalogue
from kgpipe.link.linker import WholeEntity, link_profiles
from kgpipe.link.names.keys import read_name
from kgpipe.link.profiles.mending import mend_clusters
from kgpipe.link.profiles.profile import Profile, profile_document


def mistakes(
    entities: Sequence[WholeEntity], profiles: Sequence[Profile], written: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """The ids of the firms that were missed, and of the namesakes that were matched."""
    entity_of = {member: entity for entity in entities for member in entity.members}
    bearers = defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for profile in profiles:
        for key in {read_name(surface, "organization").key for surface, _ in profile.forms}:
            bearers[key][entity_of[profile.doc_id, profile.cluster].same_as] += 1

    def ids_of(name: str) -> tuple[str, ...]:
        counts = bearers[read_name(name, "organization").key]
        return max(sorted(counts), key=counts.__getitem__, default=())

    given = {entry_id for entity in entities for entry_id in entity.same_as}
    return (
        [entry_id for entry_id, name in written.items() if name and entry_id not in ids_of(name)],
        [entry_id for entry_id, name in written.items() if not name and entry_id in given],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="gzipped JSON Lines, with tokens under `sents`")
    parser.add_argument("customers", type=Path)
    parser.add_argument("--lines", type=int, nargs=2, default=(1, None), help="the first and last to read")
    args = parser.parse_args()

    with gzip.open(args.corpus) as lines:
        records = list(map(json.loads, islice(lines, args.lines[0] - 1, args.lines[1])))
    texts = ["\n".join(join_tokens([tokens])[0] for tokens in record["sents"]) for record in records]
    extractor, profiles = Extractor(), list[Profile]()
    schema = extractor.schema
    for number, (text, found) in enumerate(zip(texts, extractor.extract(texts), strict=True)):
        profiles += profile_document(str(number), text, mend_clusters(text, found, schema), schema)
    with args.customers.open("rb") as file:
        entries = list(read_catalogue(file, str(args.customers), schema))
    written = {r["id"]: r["written"] for r in csv.DictReader(args.customers.read_text("utf-8").splitlines())}
    lists: dict[str, list[CatalogueEntry]] = {
        "the whole list": entries,
        "firms, without descriptions": [e._replace(description="") for e in entries if written[e.id]],
        "namesakes alone": [entry for entry in entries if not written[entry.id]],
    }
    for label, listed in lists.items():
        names, own = {entry.id: entry.name for entry in listed}, {e.id: written[e.id] for e in listed}
        missed, wrong = mistakes(link_profiles(profiles, schema, catalogue=listed), profiles, own)
        firms = sum(map(bool, own.values()))
        print(
            f"{label}: {firms - len(missed)} of {firms} firms, {len(wrong)} of {len(own) - firms} namesakes"
        )
        for verdict, ids in (("missed", missed), ("wrongly matched", wrong)):
            if ids:
                print(f"  {verdict}: " + "; ".join(names[entry_id] for entry_id in ids))


if __name__ == "__main__":
    main()
