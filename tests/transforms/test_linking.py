import random

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from kgpipe.link.catalogue.corrections import Correction
from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.linker import link_profiles
from kgpipe.link.options import LinkingOptions
from kgpipe.transforms.linking import LinkEntities
from tests.link.markup import SCHEMA, profiles_of
from tests.link.test_linker import SENTENCES

OPTIONS = LinkingOptions(
    (Correction("must_link", "Texas", "France"),), (CatalogueEntry("urn:x:1", "Nigeria"),)
)


@pytest.mark.parametrize(("seed", "shards"), [(0, 1), (1, 3), (2, 7)])
def test_beam_gives_what_one_process_does_however_the_input_is_sharded(seed, shards):
    generator = random.Random(seed)
    profiles = profiles_of([" ".join(generator.sample(SENTENCES, 2)) for _ in range(30)])
    expected = link_profiles(profiles, SCHEMA, OPTIONS)
    assert any(len(entity.aliases) > 1 for entity in expected) and any(e.same_as for e in expected)
    generator.shuffle(profiles)
    with beam.Pipeline(FnApiRunner(bundle_repeat=seed % 2)) as pipeline:
        batches = [pipeline | f"Shard{n}" >> beam.Create([profiles[n::shards]]) for n in range(shards)]
        options = pipeline | "Options" >> beam.Create([OPTIONS]) if seed else OPTIONS
        assert_that(batches | beam.Flatten() | LinkEntities(SCHEMA, options), equal_to(expected))


def test_no_profiles_give_no_entities():
    with beam.Pipeline(FnApiRunner()) as pipeline:
        assert_that(pipeline | beam.Create([[]]) | LinkEntities(SCHEMA), equal_to([]))
