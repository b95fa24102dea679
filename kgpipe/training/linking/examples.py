"""Labelled comparisons for the scorer. They are the ones that the linker itself makes on a corpus."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kgpipe.evaluation.linking import Member, Problem
from kgpipe.link.linker import link_profiles
from kgpipe.link.matching.blocks import same_name_match
from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.matching.features import Features, match_within_document, within_feature
from kgpipe.link.matching.scorer import Scorer, Verdict
from kgpipe.link.profiles.profile import Profile

# Whether two clusters are one entity, and how much that counts; None where the labels do not say.
Judge = Callable[[Member, Member], tuple[bool, float] | None]


class Example(NamedTuple):
    match: str
    features: Features
    same: bool
    weight: float


class _Recorder(Scorer):
    def __init__(self, weights: Mapping[str, float], judge: Judge) -> None:
        super().__init__(weights)
        self.judge = judge
        self.examples: list[Example] = []

    def compare(
        self, match: str, short: Candidate, long: Candidate, attested: int = 0, enough: float = float("inf")
    ) -> Verdict:
        verdict = super().compare(match, short, long, attested)
        if label := self.judge(short.anchor[:2], long.anchor[:2]):
            self.examples.append(Example(match, verdict.features, *label))
        return verdict


def recorded_examples(problem: Problem, judge: Judge, weights: Mapping[str, float]) -> list[Example]:
    recorder = _Recorder(weights, judge)
    link_profiles(problem.profiles, problem.schema, scorer=recorder)
    return recorder.examples


def within_document_examples(problem: Problem, weight: float) -> Iterator[Example]:
    """Whether each further name that a cluster holds has the link of its main name."""
    for profile in problem.profiles:
        main = problem.links.get((profile.doc_id, profile.name))
        for surface, key in profile.forms[1:]:
            if main and key != profile.key and (link := problem.links.get((profile.doc_id, surface))):
                feature = within_feature(match_within_document(key, profile.key, profile.kind))
                yield Example("within", {feature: 1.0}, link == main, weight)


def judge_by_gold(problem: Problem, weight: float) -> Judge:
    gold = {item.member: item.gold for item in problem.items}
    return lambda a, b: (gold[a] == gold[b], weight) if a in gold and b in gold else None


def made_up_namesakes(profiles: Sequence[Profile], count: int, weight: float, seed: int) -> Iterator[Example]:
    """Labelled corpora hold few namesakes, so two unrelated entities are given one name, as Mann and
    Yarowsky (2003) did. Half of the pairs are of entities that their texts introduce."""
    generator = random.Random(seed)
    pools = defaultdict(list)
    for profile in profiles:
        if profile.shape in ("full", "words", "word"):
            pools[profile.kind, any(trait[0] == "sort" for trait in profile.traits)].append(profile)
    usable = [pool for _, pool in sorted(pools.items()) if len(pool) > 1]
    scorer = Scorer()
    for _ in range(count if usable else 0):
        first, second = generator.sample(generator.choice(usable), 2)
        if first.key != second.key and first.doc_id != second.doc_id:
            a, b = Candidate(first), Candidate(second._replace(key=first.key, shape=first.shape))
            match = same_name_match(a, b)
            yield Example(match, scorer.compare(match, a, b).features, False, weight)
