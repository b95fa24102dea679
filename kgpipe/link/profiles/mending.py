"""A model's clusters are evidence, not truth. Each is cut down to the mentions of one name, and a surname or
an acronym that the model left alone rejoins its owner. The linker may join the parts of a cluster again,
once it has seen the corpus."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.keys import GENERATIONS, UNNAMED, Name, read_name
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.names.variants import abbreviates, names_clash, shortening, variants
from kgpipe.link.profiles.demonyms import is_demonym, separate_languages
from kgpipe.link.profiles.marks import Mark, are_kept_apart
from kgpipe.link.profiles.spans import mend_spans
from kgpipe.link.profiles.statements import tells_of_renaming
from kgpipe.link.profiles.traits import SEXES
from kgpipe.records import Extraction, Mention, Relation
from kgpipe.schema import Schema

Marks = frozenset[Mark]
MarksOf = Callable[[str, str], Marks]  # a name as written, and its key

_NOT_SPLIT = (*UNNAMED, "term")  # shapes that no comparison of letters can judge
_KIN = re.compile(r"\b(?:son|father|dad|elder|younger)\b")
# The whole of the text between a name and another for the same thing.
_INTRODUCES = re.compile(
    r"(?: ?[(\[]|, or|(?:[^\n.]|(?<=[A-Z])\.)*?"
    r"(?:[(;,] ?(?:[\w-]+ ){0,3}(?:\w+:|(?:known|to) as|called|born|née|nicknamed|name|alias|a\.?k\.?a\.?)"
    r"| (?:is|was) (?:\w+ )?(?:known as|nicknamed)|, ?\[))\s?(?:the )?[\"“']?"
)
_LONGEST_ASIDE = 120  # characters between a name and another for the same thing
_LEAST_CONFIDENCE = 0.4  # of a relation that tells two clusters apart
_NEARBY = 80  # characters
_MENTIONS_COMPARED = 50
_BRACKET = re.compile(r"""\s?[(\[]\s?["“']?|,? or (?:the )?|, (?:the )?""")


class Mended(NamedTuple):
    extraction: Extraction
    origins: dict[int, int]  # for each part of a cluster that was split, the cluster that kept its main name


@dataclass
class _Form:
    """The mentions of a cluster that have one name."""

    name: Name
    sex: str
    marks: Marks
    mentions: list[Mention]


@dataclass
class _Part:
    kind: str
    forms: list[_Form]  # the fullest first
    origin: int

    @property
    def mentions(self) -> list[Mention]:
        return [mention for form in self.forms for mention in form.mentions]


def mend_clusters(
    text: str, extraction: Extraction, schema: Schema, marks_of: MarksOf | None = None
) -> Mended:
    extraction = separate_languages(text, mend_spans(text, extraction, schema), schema)
    clusters = defaultdict(list)
    for mention in extraction.mentions:
        clusters[mention.cluster].append(mention)
    matcher = _Matcher(text, marks_of)
    parts = []
    for cluster, mentions in clusters.items():
        if not (described := schema.types[mentions[0].type]).is_literal:
            parts += matcher.split(cluster, mentions, described.kind)
    related = {
        frozenset((relation.subject_cluster, relation.object_cluster))
        for relation in extraction.relations
        if relation.confidence >= _LEAST_CONFIDENCE
    }
    joined = matcher.rejoin(parts, related)
    if len(joined) == len(parts) == len({part.origin for part in parts}):
        return Mended(extraction, {})
    return _regrouped(extraction, joined)


class _Matcher:
    def __init__(self, text: str, marks_of: MarksOf | None) -> None:
        self.text, self.marks_of = text, marks_of

    def split(self, cluster: int, mentions: list[Mention], kind: str) -> list[_Part]:
        forms = self._forms(mentions, kind)
        named = [
            f for f in forms if f.name.shape not in _NOT_SPLIT or f.marks or _holds_name(f.mentions[0].text)
        ]
        named = [f for f in named if f is named[0] or f.marks or not self._is_introduced(f, mentions)]
        if len(named) < 2:
            return [_Part(kind, named + [form for form in forms if form not in named], cluster)]
        parts: list[_Part] = []
        for form in sorted(named, key=lambda form: (-form.name.key.count(" "), -len(form.name.key))):
            fitting = [part for part in parts if self._fits(form, part)]
            if fitting:
                # A surname means whoever was introduced first, as the subject of a story is.
                min(fitting, key=lambda part: part.forms[0].mentions[0].start).forms.append(form)
            else:
                parts.append(_Part(kind, [form], cluster))
        parts.sort(key=lambda part: (-len(part.mentions), part.forms[0].mentions[0].start))
        for mention in (m for form in forms if form not in named for m in form.mentions):
            before = [
                (m.start, i) for i, part in enumerate(parts) for m in part.mentions if m.end <= mention.start
            ]
            parts[max(before, default=(0, 0))[1]].forms.append(
                _Form(Name("", "pronoun"), "", frozenset(), [mention])
            )
        return parts

    def _is_introduced(self, form: _Form, cluster: list[Mention]) -> bool:
        """As another name, in an aside that bears the model out: "Ada Quill (born Ida Roke)"."""
        start = form.mentions[0].start
        end = max((mention.end for mention in cluster if mention.end <= start), default=None)
        if end is None or start - end > _LONGEST_ASIDE or tells_of_renaming(self.text[end:start]):
            return False  # the linker joins a former name, and knows which is the current one
        return bool(_INTRODUCES.fullmatch(self.text, end, start))

    def _forms(self, mentions: list[Mention], kind: str) -> list[_Form]:
        forms: dict[tuple[str, str, Marks], _Form] = {}
        for mention in mentions:
            name, sex = read_name(surface := tidy(mention.text), kind), ""
            if kind == "person":
                before = self.text[max(0, mention.start - 8) : mention.start].split()[-1:]
                titles = (fold(word) for word in (*surface.split()[:-1][:1], *before))
                sex = next(filter(None, map(SEXES.get, titles)), "")
            elif is_demonym(surface):
                name = Name(gazetteer().demonyms[fold(surface)].key, "place")
            marks = self.marks_of(surface, name.key) if self.marks_of else frozenset()
            forms.setdefault((name.key, sex, marks), _Form(name, sex, marks, [])).mentions.append(mention)
        return list(forms.values())

    def _fits(self, form: _Form, part: _Part) -> bool:
        if any(self._clash(form, other, part.kind) for other in part.forms):
            return False
        return any(self._stands_for(form, other, part.kind) for other in part.forms)

    def _clash(self, form: _Form, other: _Form, kind: str) -> bool:
        if form.sex and other.sex and form.sex != other.sex:
            return True
        if are_kept_apart(form.marks, other.marks):
            return True
        key, other_key = form.name.key, other.name.key
        if not key or not other_key:  # a pronoun
            return False
        if other_key.removeprefix(f"{key} ") in GENERATIONS and " " in key:
            # Names get shorter as a text goes on, so a suffix that comes late tells of a second person.
            start = other.mentions[0].start
            is_late = form.mentions[0].start < start
            return is_late or bool(_KIN.search(self.text, max(0, start - _NEARBY), start + _NEARBY))
        # A short form may drop a number: Henry VIII, then Henry.
        is_short = form.name.shape != "place" and set(key.split()) < set(other_key.split())
        is_short |= form.name.shape == "acronym" and other.name.shape != "acronym"
        return not is_short and names_clash(key, other_key, kind == "person")

    def _stands_for(self, form: _Form, other: _Form, kind: str) -> bool:
        match = shortening(form.name.key, other.name.key, kind)
        if match in ("part", "start", "end") and kind != "person":
            # One early use may be a headline's. After two, the longer name is another thing: Apple Music.
            early_uses = sum(m.start < other.mentions[0].start for m in form.mentions)
            return early_uses < 2 and (form.name.shape != "place" or other.name.key.endswith(form.name.key))
        if match:
            return True
        for short, long in ((form, other), (other, form)):
            if short.name.shape == "acronym" and long.name.shape != "acronym":
                return abbreviates(short.name.key, long.name.key) or self._is_defined(short, long)
        return False

    def _is_defined(self, acronym: _Form, name: _Form) -> bool:
        """As in "Federal Criminal Police (BKA)"."""
        ordered = sorted([*acronym.mentions, *name.mentions], key=lambda mention: mention.start)
        return any(
            (left in name.mentions) != (right in name.mentions)
            and _BRACKET.fullmatch(self.text, left.end, right.start)
            for left, right in pairwise(ordered)
        )

    def rejoin(self, parts: list[_Part], related: set[frozenset[int]]) -> list[_Part]:
        """Only where one part alone can be the owner, and the model does not relate the two."""
        owners: dict[str, list[_Part]] = defaultdict(list)
        for part in parts:
            key, shape = part.forms[0].name
            if shape == "full":
                short_forms = {key.split()[0], *variants(key, "person")}
            elif shape == "words":
                short_forms = {k for k, match in variants(key, part.kind).items() if match == "acronym"}
            else:
                continue
            for short in short_forms:
                owners[short].append(part)
        kept = []
        for part in sorted(parts, key=lambda part: -part.forms[0].name.key.count(" ")):
            key, shape = part.forms[0].name
            found = owners.get(key, []) if shape in ("bare", "acronym") else []
            found = [owner for owner in found if (owner.kind == "person") == (shape == "bare")]
            found = [owner for owner in found if frozenset((part.origin, owner.origin)) not in related]
            if len({owner.forms[0].name.key for owner in found}) > 1:
                found = [owner for owner in found if any(f.name.key == key for f in owner.forms)]
            found = found[:1] if len({owner.forms[0].name.key for owner in found}) == 1 else []
            if found and self._may_rejoin(part, found[0]):
                found[0].forms += part.forms
            else:
                kept.append(part)
        return kept

    def _may_rejoin(self, part: _Part, owner: _Part) -> bool:
        if any(self._clash(form, other, owner.kind) for form in part.forms for other in owner.forms):
            return False
        short = part.forms[0]
        return (
            short.name.shape == "bare" or len(short.name.key) > 2 or self._is_defined(short, owner.forms[0])
        )


def _holds_name(description: str) -> bool:
    """As "the TurkStream pipeline" does."""
    return " " in description and not description.removeprefix("The ").islower()


def _regrouped(extraction: Extraction, parts: Sequence[_Part]) -> Mended:
    part_of = {mention: part for part in parts for mention in part.mentions}
    numbers: dict[int | tuple[int], int] = {}
    mentions, successors = [], defaultdict(list)
    for mention in extraction.mentions:
        part = part_of.get(mention)
        number = numbers.setdefault((id(part),) if part else mention.cluster, len(numbers))
        label = part.forms[0].mentions[0].type if part else mention.type
        mentions.append(replace(mention, cluster=number, type=label))
        successors[mention.cluster].append(mentions[-1])

    def moved(relations: Iterable[Relation]) -> tuple[Relation, ...]:
        best: dict[tuple[int, str, int], Relation] = {}
        for relation in sorted(relations, key=lambda relation: -relation.confidence):
            subject, target = _ends(relation, successors)
            if subject != target:
                changed = replace(relation, subject_cluster=subject, object_cluster=target)
                best.setdefault((subject, relation.predicate, target), changed)
        return tuple(best[key] for key in sorted(best))

    titles = tuple(
        replace(title, cluster=min(successors[title.cluster], key=lambda m: abs(m.start - title.end)).cluster)
        for title in extraction.job_titles
    )
    mains: dict[int, int] = {}
    for part in sorted(parts, key=lambda part: (-len(part.mentions), numbers[(id(part),)])):
        mains.setdefault(part.origin, numbers[(id(part),)])
    origins = {numbers[(id(part),)]: mains[part.origin] for part in parts}
    return Mended(
        replace(
            extraction,
            mentions=tuple(mentions),
            relations=moved(extraction.relations),
            withheld=moved(extraction.withheld),
            job_titles=titles,
        ),
        {cluster: main for cluster, main in origins.items() if cluster != main},
    )


def _ends(relation: Relation, successors: dict[int, list[Mention]]) -> tuple[int, int]:
    """A relation follows the two mentions that stand closest together in its evidence."""
    ends = successors[relation.subject_cluster], successors[relation.object_cluster]
    if all(len({mention.cluster for mention in end}) == 1 for end in ends):
        return ends[0][0].cluster, ends[1][0].cluster
    subjects, targets = (
        [m for m in end if any(start <= m.start < stop for start, stop in relation.spans)]
        or end[:_MENTIONS_COMPARED]
        for end in ends
    )
    return min((abs(s.start - t.start), s.cluster, t.cluster) for s in subjects for t in targets)[1:]
