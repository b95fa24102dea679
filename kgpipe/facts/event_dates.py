"""When an event happened, from the clause that tells of it. A date that may be another event's is left."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kgpipe.facts.literals import MONTH_PATTERN, parse_time
from kgpipe.facts.relative_dates import DATE_PATTERN, resolve_date
from kgpipe.records import Span

_LONGEST_SENTENCE = 1_000
_FURTHEST = 60  # characters from a date between the ends to the second
_NARRATIVE = 400  # characters in which a year sets the time of what follows
_MOST_DAYS_BACK = 300  # further back, a date without its year more likely lies ahead

_DATED = re.compile(
    rf"\b(?>{DATE_PATTERN}|(?:last|this) week(?! of\b))\b(?!['’]s|[-–—/]\d| ?(?:m|met(?:re|er)s?)\b)",
    re.IGNORECASE,
)
_PART_OF_A_DAY = re.compile(r"\b(?:this (?:morning|afternoon|evening)|tonight|(last night))\b", re.IGNORECASE)
_DAY_IN_BRACKETS = re.compile(rf"(?<=day) \(((?:\d+\w* )?(?i:{MONTH_PATTERN})\b[\w,. ]{{0,12}})\)")
# These make a weekday another than the last.
_BEFORE_WEEKDAY = re.compile(
    r"\b(?:previous|preceding|ago|Black|Bloody|Cyber|Easter|Good|Palm|Ash|Super) +\Z"
)
_AFTER_WEEKDAY = re.compile(r"(?: [a-z]+)?,? (?:of )?(?:(?:last|next) week|\w+ weeks? (?:ago|earlier))\b")
_NOT_THE_TIME = re.compile(
    r"\b(?:since|from|until|till|through|to|by|before|after|of|for|between|and|or|than|effective|an?|the|its"
    r"|his|her|their|every|each|about|around|over|nearly|almost|[a-z]+ty)[ -]+\Z",
    re.IGNORECASE,
)
_AT = re.compile(r"\b(?:on|in) +(?:(?:early|late|mid)[ -]+)?\Z", re.IGNORECASE)
_REPORTS = (
    "said|says?|saying|told|tells|announc(?:ed|es|ing)|report(?:ed|s)|confirm(?:ed|s)|reveal(?:ed|s)"
    "|disclos(?:ed|es)|admit(?:ted|s)|stated|claimed|wrote|according"
)
_CLAUSE_BREAK = re.compile(
    r"[;:–—]|--|\b(?:but|where|when|while|which|who|whom|whose|that|before|after|then|because|following"
    rf"|although|though|despite|amid|ahead|as(?= X|.{{0,20}} (?:was|were|is|are)\b)|{_REPORTS})\b"
    r"|, (?=(?:it|he|she|they) )|\band\b(?!,? (?:the )?[A-Z])"
)
_ASIDE = re.compile(
    r"\([^()]*\)|, (?:who|whom|whose|which|where|an?|the|born|[a-z]+ed)\b(?:[^,]|,(?= ?\d))*(?:,|\Z)"
)
# "Said on Monday", "told reporters late on Monday": that is when it became known.
_DATE_OF_REPORT = re.compile(
    rf"(?:{_REPORTS})\b(?:(?!\b(?:it|he|she|they|we|I|had|has|have|its|his|her|[a-z]+ed)\b).)*\Z"
)
_OPENING = re.compile(
    r"\W*(?:(?:and|but|then|also|so|meanwhile|however|earlier|later|early|late|back|that)\b\W*)*"
    r"(?:(?:speaking|in|at|during)\b(?:(?!\b[a-z]+ed\b)[^,])*)?(?:(?:on|in) +)?",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"\b(?:[a-z]{2,}ed|(?<!\bin )(?<!\ba )(?<!the )[a-z]{2,}ing|was|were|is|are|had|has|have|will|would)\b"
)
# "Accused him of fraud in 2010": what follows these has a time of its own, unless it is a name or a sum.
_ANOTHER_MATTER = re.compile(
    r"\A['’]s?\s|\b(?:of|for|over|about|with|to|against|regarding)\b"
    r"(?! (?:the |about |an? )?(?:[A-Z\d$€£¥]|talks\b|first time\b|undisclosed\b))"
)
_BOTH_AS_SUBJECT = re.compile(r"X+,? (?:and|which|whom?|that) (?:[A-Z][\w.]* |the )*")
_PLANNED = re.compile(r"\b(?:will|next|shall|to take|due to|set to)\b")
_PAST = re.compile(r"\A(?!.*\b(?:is|are)\b).*\b(?:was|were|had|[a-z]+ed)\b", re.DOTALL)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")


def event_date(
    text: str,
    evidence: Sequence[Span],
    ends: tuple[Sequence[Span], Sequence[Span]],
    names: Sequence[Span],
    today: str | None,
) -> str | None:
    """`ends` are the mentions of the subject and the object, `names` of all entities in the evidence."""

    def within(sentence: Span, spans: Sequence[Span]) -> list[Span]:
        return [span for span in spans if sentence.start <= span.start and span.end <= sentence.end]

    # A sentence that refers to an end by a pronoun comes after the one that names it.
    stating = [s for s in evidence if all(within(s, end) for end in ends)] or [max(evidence)]
    dates = set()
    for sentence in (s for s in stating if s.end - s.start <= _LONGEST_SENTENCE):
        letters = list(re.sub(r"\s", " ", text[sentence.start : sentence.end]))
        for name in within(sentence, names):  # a name may hold a month, a year or a verb
            letters[name.start - sentence.start : name.end - sentence.start] = "X" * (name.end - name.start)
        subjects, objects = (
            [Span(start - sentence.start, end - sentence.start) for start, end in within(sentence, mentions)]
            for mentions in ends
        )
        pairs = [sorted((one, other)) for one in subjects for other in objects]
        pairs = pairs or [[Span(0, 0), named] for named in subjects + objects] or [[Span(0, 0)] * 2]
        first, second = min(pairs, key=lambda pair: pair[1].start - pair[0].end)
        if found := _date_in("".join(letters), first, second):
            dates.add(_resolved(text, sentence.start, *found, today))
    return dates.pop() if len(dates) == 1 else None


def date_as_object(text: str, position: int, words: str, today: str | None) -> str | None:
    """For the object of a relation, which may as well lie ahead as behind: "is due on 3 March"."""
    before = text[max(0, position - _NARRATIVE) : position].rpartition(". ")[2]
    is_planned, is_past = bool(_PLANNED.search(before)), bool(_PAST.search(before))
    readings = {
        _resolved(text, position, words, ahead, today) for ahead in {is_planned, is_planned or not is_past}
    }
    return readings.pop() if len(readings) == 1 else None


def _resolved(text: str, position: int, words: str, is_planned: bool, today: str | None) -> str | None:
    """The date that these words give at this place of the text, if there is little doubt of it."""
    if words.lower().endswith(" week"):
        return _week(today, is_last=words.lower().startswith("last"))
    date = resolve_date(words, today, is_planned)
    if not (date and today) or parse_time(words) or re.search(r"(?i)\b(?:last|this|next|ago)\b", words):
        return date
    days_back = (_day(today) - _day(date)).days
    if words.lower().endswith("day"):
        # Tomorrow's weekday is more often another time zone's today than six days ago.
        return None if days_back == 6 else date
    years = _YEAR.findall(text, max(0, position - _NARRATIVE), position)
    is_narrated = bool(years) and years[-1] not in (date[:4], today[:4])
    return None if is_narrated or days_back > _MOST_DAYS_BACK else date


def _week(today: str | None, is_last: bool) -> str | None:
    """The month that holds all of it, or else the year, whether it begins on Sunday or on Monday."""
    if not today or len(today) < 10 or not "1000" < today < "9000":
        return None
    monday = _day(today) - datetime.timedelta(_day(today).weekday() + 7 * is_last)
    first, last = ((monday + datetime.timedelta(days)).isoformat() for days in (-1, 6))
    return next((first[:length] for length in (7, 4) if first[:length] == last[:length]), None)


def _day(date: str) -> datetime.date:
    return datetime.date.fromisoformat(f"{date}-01-01"[:10])


def _date_in(sentence: str, first: Span, second: Span) -> tuple[str, bool] | None:
    """The date's words, and whether the event is still to come. `first` is empty if a pronoun is that end."""

    def without_aside(aside: re.Match[str]) -> str:
        has_end = any(aside.start() <= end.start < aside.end() and end.end for end in (first, second))
        return aside[0] if has_end else " " * len(aside[0])

    # Each of these keeps the offsets.
    sentence = _PART_OF_A_DAY.sub(lambda m: ("yesterday" if m[1] else "today").rjust(len(m[0])), sentence)
    sentence = _ASIDE.sub(without_aside, _DAY_IN_BRACKETS.sub(r", \1 ", sentence))
    cuts = [0, *(match.start() for match in _CLAUSE_BREAK.finditer(sentence)), len(sentence)]
    start, end = next((start, end) for start, end in pairwise(cuts) if end > second.start)
    found = list(_candidates(sentence, Span(start, end), first, second))
    # "Visited Oslo on Monday and Lima on Tuesday".
    found = found if len(found) == 1 else [each for each in found if each[1] in ("on", "in", "")]
    return (found[0][0], bool(_PLANNED.search(sentence, start, end))) if len(found) == 1 else None


def _candidates(sentence: str, clause: Span, first: Span, second: Span) -> Iterator[tuple[str, str | None]]:
    """Each date that may be the event's, with the words between the second end and it."""
    for match in _DATED.finditer(sentence, *clause):
        words, position = match[0], match.start()
        before = sentence[clause.start : position]
        needs_preposition = words[0].isdigit() or (
            len(words.split()) == 1 and not words.lower().endswith("day")
        )
        if _NOT_THE_TIME.search(before) or (
            needs_preposition and not _AT.search(before) and "ago" not in words
        ):
            continue
        if words.lower().endswith("day") and (
            _BEFORE_WEEKDAY.search(before) or _AFTER_WEEKDAY.match(sentence, match.end())
        ):
            continue
        if _DATE_OF_REPORT.match(before) and not clause.start <= first.start < position:
            continue
        if position < first.start:
            if _OPENING.fullmatch(before):
                yield words, None
        elif position < second.start or not second.end:
            is_near = second.start - match.end() <= _FURTHEST
            if is_near and not _ANOTHER_MATTER.search(sentence[max(first.end, clause.start) : position]):
                yield words, None
        else:
            gap = sentence[second.end : position]
            verbs = 2 * bool(_BOTH_AS_SUBJECT.fullmatch(sentence, first.start, second.start))
            if len(_VERB.findall(gap)) <= verbs and not _ANOTHER_MATTER.search(gap):
                yield words, gap.strip()
