import json
from pathlib import Path

import pytest

from kgpipe.link.concepts import nations
from kgpipe.link.concepts.lemmas import tokenize
from kgpipe.link.concepts.nations import nation_named_in
from kgpipe.link.names.lexicon import gazetteer


@pytest.mark.parametrize(
    ("phrase", "nation"),
    [
        ("the Peruvian navy", "Peru"),
        ("officials in Lima", "Peru"),
        ("Peruvians", "Peru"),
        ("a U.S. senator", "United States"),
        ("the Elysee Palace", "France"),
        ("the governor of New Mexico", "New Mexico"),
        ("Papua New Guinea's coast", "Papua New Guinea"),
        ("talks between Peru and Chile", ""),
        ("a roast turkey", ""),
        ("Toys R Us", ""),
    ],
)
def test_nation_named_in(phrase, nation):
    assert nation_named_in(tokenize(phrase)) == nation


def test_metonyms_belong_to_countries_of_the_gazetteer():
    metonyms = json.loads(Path(nations.__file__).with_name("metonyms.json").read_text("utf-8"))["countries"]
    assert set(metonyms) <= {place.name for place in gazetteer().places.values()}
