"""KnowledgeNet (Mesquita et al. 2019): sentences from the web, each labelled in a few properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgpipe.evaluation.mapped import Judgement, MappedDocument, mapped_relations, overlapping_clusters
from kgpipe.records import Extraction, Span

# The relations that count as each property. One with `~` before it runs the other way.
PROPERTIES = {
    "CEO": "P169",
    "CHILD_OF": "P22 P25 ~P40",
    "DATE_FOUNDED": "P571",
    "DATE_OF_BIRTH": "P569",
    "DATE_OF_DEATH": "P570",
    "EDUCATED_AT": "P69",
    "EMPLOYEE_OR_MEMBER_OF": "P108 P463 P54",
    "FOUNDED_BY": "P112",
    "HEADQUARTERS": "P159",
    "NATIONALITY": "P27",
    "PLACE_OF_BIRTH": "P19",
    "POLITICAL_AFFILIATION": "P102",
    "SPOUSE": "P26 ~P26",
    "SUBSIDIARY_OF": "P749 ~P355",
}
PRONOUNS = frozenset(
    """i me my mine myself we us our ours ourselves you your yours he him his himself she her hers herself
    it its itself they them their theirs themselves who whom whose which that where""".split()  # noqa: SIM905
)


class GoldFact(NamedTuple):
    subject: Span
    property: str
    object: Span


@dataclass(frozen=True)
class WebSentence(MappedDocument):
    annotated: frozenset[str]  # the properties in which a missing fact is false
    facts: frozenset[GoldFact]

    def is_pronoun(self, span: Span) -> bool:
        word = self.text[span.start : span.end]
        return word.lower() in PRONOUNS and word not in ("US", "IT", "WHO")

    @property
    def named_facts(self) -> list[GoldFact]:
        return sorted(
            f for f in self.facts if not self.is_pronoun(f.subject) and not self.is_pronoun(f.object)
        )

    def judge(self, extraction: Extraction) -> Iterator[Judgement]:
        def key(subject: int, name: str, target: int) -> tuple[int, str, int]:
            return (
                (target, name, subject) if name == "SPOUSE" and target < subject else (subject, name, target)
            )

        given = {
            key(*triple): confidence
            for triple, confidence in mapped_relations(extraction, PROPERTIES).items()
            if triple[1] in self.annotated
        }
        right = set()
        for fact in self.named_facts:
            matches = given.keys() & {
                key(subject, fact.property, target)
                for subject in overlapping_clusters(extraction, fact.subject)
                for target in overlapping_clusters(extraction, fact.object)
            }
            right |= matches
            yield Judgement(fact.property, bool(matches))
        yield from (Judgement(triple[1], triple in right, confidence) for triple, confidence in given.items())


def parse_knowledgenet(record: dict[str, Any]) -> WebSentence:
    annotated = frozenset(record["annotated"]).intersection(PROPERTIES)
    facts = (GoldFact(Span(*fact["h"]), fact["r"], Span(*fact["t"])) for fact in record["facts"])
    return WebSentence(
        f"{record['doc']}.{record['start']}",
        record["text"],
        annotated,
        frozenset(fact for fact in facts if fact.property in annotated),
    )
