"""The catalogue's benchmarks measure the right things. What they find is never asserted."""

from kgpipe.link.catalogue.entries import CatalogueEntry
from tests.link.markup import link, profiles_of


def test_synthetic_entries_differ_but_for_the_namesakes(script):
    entries = list(script("catalogue_memory").synthetic_entries(6000, ["Lima"]))
    assert len({entry[0] for entry in entries}) == 6000
    names = [entry[1] for entry in entries]
    assert (names.count("Lima"), len(set(names))) == (6, 5995)


def test_a_firm_counts_only_if_its_own_name_has_the_id(script):
    documents = ["[Tarvex|ORG] grew.", "[Quorla|ORG] shut.", "[Zembrin|ORG] moved."]
    listed = [CatalogueEntry(name, f"{name} Ltd") for name in ("Tarvex", "Quorla", "Zembrin", "Absent")]
    written = {"Tarvex": "Tarvex", "Quorla": "Tarvex", "Zembrin": "", "Absent": ""}
    found = script("customer_list").mistakes(link(documents, listed), profiles_of(documents), written)
    assert found == (["Quorla"], ["Zembrin"])
