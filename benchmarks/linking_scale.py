"""How the cost of linking grows with the corpus, on synthetic profiles whose names follow Zipf's law.

    python benchmarks/linking_scale.py 100000 1000000

Each size runs in a process of its own, and is measured in CPU time, without the making of its profiles.
"""

import argparse
import json
import marshal
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from itertools import chain

from kgpipe.link.linker import link_profiles
from kgpipe.link.names.keys import read_name
from kgpipe.link.profiles.profile import Profile
from kgpipe.schema import Schema, schema_file

ENTITIES_IN_A_DOCUMENT = 20
WORLD = 2_000_000  # entities; the one of rank r is mentioned in proportion to 1/r
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_KINDS = (("PER", "person"), ("ORG", "organization"), ("LOC", "place"))


def _word(number: int) -> str:
    number += len(_SYLLABLES) ** 2
    letters = ""
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        letters += _SYLLABLES[digit]
    return letters + "n"


def _zipf(generator: random.Random, size: int) -> int:
    return int(size ** generator.random())


@lru_cache(maxsize=1 << 16)
def _entity(rank: int) -> tuple[str, str, str, str, tuple[str, str, float]]:
    """Type, kind, name, short name and trait. Words follow Zipf's law too, so namesakes abound."""
    generator = random.Random(rank)
    entity_type, kind = _KINDS[rank % len(_KINDS)]
    first, last = _word(_zipf(generator, 20_000)).title(), _word(_zipf(generator, 300_000) + 20_000).title()
    if kind == "person":
        return entity_type, kind, f"{first} {last}", last, ("born", str(generator.randint(1900, 2000)), 1.0)
    country = "country", _word(_zipf(generator, 200)), 1.0
    if kind == "place":
        return entity_type, kind, last, last, country
    return entity_type, kind, f"{last} {first} Group", f"{last[0]}{first[0]}G", country


def make_document(number: int) -> list[Profile]:
    """The entity of rank 1 is in every document."""
    generator = random.Random(-number)
    ranks = {1}
    while len(ranks) < ENTITIES_IN_A_DOCUMENT:
        ranks.add(_zipf(generator, WORLD))
    topic = " ".join(_word(_zipf(generator, 50_000)) for _ in range(20))
    profiles = []
    for cluster, rank in enumerate(sorted(ranks)):
        entity_type, kind, name, short, trait = _entity(rank)
        surface = short if generator.random() < 0.15 else name
        key, shape = read_name(surface, kind)
        neighbours = [_word(7 * rank + generator.randrange(8)) for _ in range(2)]
        neighbours += [_word(_zipf(generator, WORLD)) for _ in range(3)]
        words = " ".join(_word(_zipf(generator, 50_000)) for _ in range(8))
        traits = (trait,) if generator.random() < 0.2 else ()
        context = "|".join(neighbours), words, topic
        profiles.append(
            Profile(f"d{number}", cluster, entity_type, kind, key, shape, ((surface, key),), traits, *context)
        )
    return profiles


def read_documents(path: str) -> Iterator[list[Profile]]:
    with open(path, "rb") as file:
        while size := file.read(4):
            yield [Profile._make(fields) for fields in marshal.loads(file.read(int.from_bytes(size)))]


def link_in_process(path: str, schema: Schema) -> tuple[int, int, int]:
    """The numbers of profiles and of entities, and the size of the largest."""
    entities = link_profiles(chain.from_iterable(read_documents(path)), schema)
    sizes = [len(entity.members) for entity in entities]
    return sum(sizes), len(sizes), max(sizes)


def measure(count: int) -> dict[str, float]:
    schema = Schema.from_dict(json.loads(schema_file("docred.json").read_text("utf-8")))
    with tempfile.NamedTemporaryFile() as file:
        for number in range(count // ENTITIES_IN_A_DOCUMENT):
            document = marshal.dumps([tuple(profile) for profile in make_document(number)])
            file.write(len(document).to_bytes(4) + document)
        file.flush()
        start = time.process_time()
        counts = link_in_process(file.name, schema)
    return dict(zip(("profiles", "entities", "largest"), counts, strict=True)) | {
        "cpu_seconds": round(time.process_time() - start, 1),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("profiles", type=int, nargs="+")
    args = parser.parse_args()
    for count in args.profiles:
        with ProcessPoolExecutor(1) as process:
            print(json.dumps(process.submit(measure, count).result()), flush=True)


if __name__ == "__main__":
    main()
