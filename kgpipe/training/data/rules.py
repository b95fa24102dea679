"""Fills gaps in incomplete labels with the logical rules that complete labels obey."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kgpipe.labelled.document import LabelledDocument
from kgpipe.records import ASSERTED, Relation

MIN_SUPPORT = 10
MIN_PRECISION = 0.85

Edge = tuple[str, bool]  # a predicate, and whether it is walked from object to subject
RelationPath = tuple[Edge, ...]
Rules = dict[RelationPath, list[str]]  # a path of one or two steps implies these predicates between its ends


def _paths(relations: Iterable[Relation]) -> Iterator[tuple[int, RelationPath, int]]:
    steps: defaultdict[int, list[tuple[Edge, int]]] = defaultdict(list)
    for relation in (relation for relation in relations if relation.status in ASSERTED):
        steps[relation.subject_cluster].append(((relation.predicate, False), relation.object_cluster))
        steps[relation.object_cluster].append(((relation.predicate, True), relation.subject_cluster))
    for start, leaving in steps.items():
        for first, middle in leaving:
            yield start, (first,), middle
            yield from ((start, (first, second), end) for second, end in steps[middle] if end != start)


def mine_rules(complete: Sequence[LabelledDocument]) -> Rules:
    seen: Counter[RelationPath] = Counter()
    held: Counter[tuple[RelationPath, str]] = Counter()
    for document in complete:
        between = defaultdict(set)
        for relation in (r for r in document.relations or () if r.status in ASSERTED):
            between[relation.subject_cluster, relation.object_cluster].add(relation.predicate)
        for start, path, end in set(_paths(document.relations or ())):
            seen[path] += 1
            held.update((path, predicate) for predicate in between.get((start, end), ()))
    rules: Rules = {}
    for (path, predicate), count in sorted(held.items()):
        if count >= MIN_SUPPORT and count >= MIN_PRECISION * seen[path] and path != ((predicate, False),):
            rules.setdefault(path, []).append(predicate)
    return rules


def close_under(document: LabelledDocument, rules: Rules) -> LabelledDocument:
    if not document.relations:
        return document
    known = {(r.subject_cluster, r.predicate, r.object_cluster): r for r in document.relations}
    while implied := {
        (start, predicate, end)
        for start, path, end in _paths(known.values())
        for predicate in rules.get(path, ())
        if (start, predicate, end) not in known
    }:
        known |= {triple: Relation(*triple, 1.0, ()) for triple in sorted(implied)}
    return replace(document, relations=tuple(known.values()))
