from hypothesis import given
from hypothesis import strategies as st

from kgpipe.facts.rows import fact_id
from kgpipe.store.ids import Inheritance, NewEntity, OldEntity, assign_ids, cluster_names, heir_of, successors


def names_of(texts):
    return cluster_names((0, text) for text in texts)[0]


def candidate(key, text_hash="t", aliases=()):
    return NewEntity(key, "PER", aliases, (text_hash, 0, f"document of {key}"))


def former(entity_id, aliases=(), redirected=()):
    return OldEntity(entity_id, "PER", aliases, redirected)


def test_a_cluster_is_followed_through_an_edit():
    old = {0: names_of(["Marie Curie", "Curie"]), 1: names_of(["Paris"])}
    new = {0: names_of(["Paris"]), 1: names_of(["Marie Curie", "Marie Sklodowska Curie"])}
    assert dict(successors(old, new)) == {0: 1, 1: 0}


def test_a_shared_surname_does_not_pass_an_id_on():
    assert not list(
        successors({0: names_of(["John Smith", "Smith"])}, {0: names_of(["Jane Smith", "Smith"])})
    )


def test_the_larger_part_inherits_and_a_tie_goes_to_the_same_name():
    ada, quill = ("Ada", "1"), ("Quill", "2")
    assert heir_of("Quill", {ada: 3, quill: 2}) == ada
    assert heir_of("Quill", {ada: 2, quill: 2}) == quill


def test_a_merge_keeps_the_larger_id_and_leads_all_others_straight_to_it():
    claims = [
        Inheritance(1, True, former("small", redirected=("ancient",))),
        Inheritance(5, False, former("large")),
    ]
    ids, redirects = assign_ids("Ada", [candidate("k")], {"k": claims}, [], 3)
    assert ids == {"k": "large"}
    assert sorted(redirects) == [("ancient", "large"), ("small", "large")]


def test_an_orphan_comes_back_only_if_it_is_the_sole_match():
    assert assign_ids("Ada", [candidate("k")], {}, [former("old")], 2)[0] == {"k": "old"}
    assert assign_ids("Ada", [candidate("k")], {}, [former("one"), former("two")], 2)[0]["k"] not in (
        "one",
        "two",
    )
    orphans = [former("one", ("A. Q.",)), former("two")]
    assert assign_ids("Ada", [candidate("k", aliases=("A. Q.",))], {}, orphans, 2)[0] == {"k": "one"}


@given(st.lists(st.sampled_from("xyz"), min_size=1, max_size=8), st.randoms())
def test_new_ids_are_distinct_ignore_order_and_differ_in_each_snapshot(text_hashes, dice):
    candidates = [candidate(str(number), text_hash) for number, text_hash in enumerate(text_hashes)]
    first = assign_ids("Smith", candidates, {}, [], 1)[0]
    assert len(set(first.values())) == len(candidates)
    assert assign_ids("Smith", dice.sample(candidates, len(candidates)), {}, [], 1)[0] == first
    assert not set(assign_ids("Smith", candidates, {}, [], 2)[0].values()) & set(first.values())


def test_fact_ids_never_change():
    assert fact_id(("e1", "P17", "e2", None, None)) == "fdf8c39f6adfd94c79f21"
    assert fact_id(("e1", "P17", None, "e2", None)) != fact_id(("e1", "P17", "e2", None, None))
