"""The words around a date or a number that change what it says: "c. 1500", "102–43 BC", "over 300".

A tagger marks the figures alone as often as the whole phrase, so the text has the last word.
"""

import re
from typing import NamedTuple

from kgpipe.facts.literals import MONTH_PATTERN
from kgpipe.records import Span

_REACH = 80  # characters on each side of a mention

_ORDINAL = r"(?: ?(?:st|nd|rd|th)\b)?"
_DAY = rf"\d{{1,2}}(?!\d){_ORDINAL}"
_DATE = (
    rf"(?:\b(?:{_DAY} +(?:of +)?)?(?:{MONTH_PATTERN})\b\.?(?: +{_DAY})?(?: *,? *(?:of +)?\d{{1,4}})?"
    rf"|(?<!\d)(?:\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[-./]\d\d?[-./]\d{{4}}|\d{{1,4}}{_ORDINAL}))(?!\d|[.,]\d)"
)
_ERA = r"(?<![a-z.])(?-i:B\.? ?C\.? ?E|B\.? ?C|bce?|b\.c|A\.?H|BP|A\.?D|C\.?E)(?![a-z])(?:(?<=\.[a-z])\.)?"
_DATE_AND_ERA = rf"(?:{_ERA} *)?{_DATE}(?: *{_ERA})?"
_CIRCA = r"(?:(?<![\w.])(?:circa|about|around|approx(?:imately|\.)?|roughly|abt\.?|ca?\.|(?-i:ca?))|[~≈])"
_DASH = r"(?: *[-‐-―−]+ *)"
_TO = rf"(?:{_DASH}| +(?:to|until|till|through) +)"
_BOUND = (
    r"\b(?:(?:(?:in|on) or |not )?(?:before|after)|by|prior to|(?:not? )?(?:earlier|later) than|bef\.|aft\."
    r"|at least|as (?:early|late) as|towards?|pre|post)"
)
_DOUBT = r"\b(?:probably|possibly|perhaps|likely|presumably|prob\.)(?: +(?:in|on))?"
_PART = r"(?:(?:the +)?(?:year|early|mid|late|(?:end|start|beginning|spring|summer|autumn|winter) +of)[- ]+)?"
_NUMBER = r"(?<![\w.,])\d(?:[\d,.]*\d)?(?: +(?:hundred|thousand|million|billion|trillion)\b)?"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


# The ends of these are the start and the end of something, but not the time of one event.
_PERIODS = _compiled(rf"\bbetween +{_DATE_AND_ERA}(?: +and +|{_TO}){_DATE_AND_ERA}")
_CAREERS = _compiled(
    r"(?<![\w.])(?:fl\b\.?|floruit|flourished|(?-i:r)\.|reigned|active)(?: +(?:in|from|between))?"
    rf" *(?:{_CIRCA} *)?{_DATE_AND_ERA}(?:(?:{_TO}| +and +)(?:{_CIRCA} *)?{_DATE_AND_ERA})?"
)
_VAGUE_DATES = _compiled(
    rf"{_DATE_AND_ERA}(?:(?:,? +or +(?:(?:in|on|possibly|perhaps) +)*| */ *){_DATE_AND_ERA})+",
    rf"(?:{_CIRCA}|{_BOUND}|{_DOUBT})[- ]*{_PART}{_DATE_AND_ERA}",
    rf"\b(?:before|after) +the +{_DATE} +\w+",
    rf"{_DATE_AND_ERA}(?:\?| *\(\?\)|(?<=0)['’]?s\b|,? +or +(?:so|earlier|later|thereabouts)\b)",
    rf"{_DATE_AND_ERA},? +at +the +(?:earliest|latest)\b",
)
_VAGUE_NUMBERS = _compiled(
    rf"(?:{_CIRCA}|\b(?:nearly|almost|some|over|under|(?:more|less|fewer) than|at (?:least|most)|up to)"
    rf"|\b(?:an )?estimated|[<>≤≥]) *{_NUMBER}",
    rf"\bbetween +{_NUMBER} +and +{_NUMBER}",
    rf"{_NUMBER}(?:(?:{_DASH}| +or +){_NUMBER}|\+| +or +(?:so|more|fewer|less)\b)",
)
_WHOLE_NUMBERS = _compiled(_NUMBER)
_DATES_WITH_ERA = _compiled(rf"{_DATE} *{_ERA}", rf"{_ERA} +{_DATE}")
_RANGE = (
    rf"{_DATE}\??(?:{_TO}| +and +(?:died +)?(?:in +)?|[,;] +(?=d))(?:d\. *|died +)?(?:{_CIRCA} *)?{_DATE}"
)
_RANGES_WITH_ERA = _compiled(rf"{_RANGE}\?? *(?P<era>{_ERA})", rf"(?P<era>{_ERA}) +{_RANGE}")
# "Born 1959–60" is one uncertain year, where "born 1900–1980" is a life.
_EVENT_IN_RANGE = _compiled(
    rf"\b(?:born|died|[bd]\.) +(?:in +)?"
    rf"(?P<range>(?:{_CIRCA} *)?(?P<first>\d{{3,4}}){_TO}(?P<last>\d{{1,4}})\b)"
)
_SHORTEST_LIFE = 15


class Phrase(NamedTuple):
    text: str
    is_plain: bool  # it has neither a qualifier nor an era
    is_career: bool = False  # the years of someone's work or reign


def time_phrase(text: str, mention: Span, is_start_or_end: bool = False) -> Phrase:
    """The mention with its qualifiers and its era, which a range may give once for both ends."""
    window = _Window(text, mention)
    careers = [] if is_start_or_end else window.matches(_CAREERS)
    periods = [] if is_start_or_end else window.matches(_PERIODS)
    vague = [match.span() for match in careers + periods + window.matches(_VAGUE_DATES)]
    vague += [
        match.span("range")
        for match in window.matches(_EVENT_IN_RANGE)
        if int(match["last"]) - int(match["first"]) < _SHORTEST_LIFE
    ]
    phrase = window.covering(vague + [match.span() for match in window.matches(_DATES_WITH_ERA)[:1]])
    has_era = bool(re.search(_ERA, phrase, re.IGNORECASE))
    if not has_era and (ranges := window.matches(_RANGES_WITH_ERA)):
        phrase, has_era = f"{phrase} {ranges[0]['era']}", True
    return Phrase(phrase, not (vague or has_era), bool(careers))


def number_phrase(text: str, mention: Span) -> Phrase:
    window = _Window(text, mention)
    vague = window.matches(_VAGUE_NUMBERS)
    return Phrase(window.covering([m.span() for m in vague + window.matches(_WHOLE_NUMBERS)]), not vague)


class _Window:
    """The text around a mention, within its paragraph, on one line."""

    def __init__(self, text: str, mention: Span) -> None:
        before = re.split(r"\n\s*\n", text[max(0, mention.start - _REACH) : mention.start])[-1]
        after = re.split(r"\n\s*\n", text[mention.end : mention.end + _REACH])[0]
        before, inside, after = (
            re.sub(r"\s*\n(?: ?>)+\s*|\s+", " ", part)  # a quoted mail begins each line with ">"
            for part in (before, text[mention.start : mention.end], after)
        )
        self._text = before + inside + after
        # The tagger may take in a comma or a bracket.
        self._start = len(before) + (len(inside) - len(inside.lstrip("(")) if ")" not in inside else 0)
        self._end = len(before) + len(inside.rstrip(",;:" if "(" in inside[1:] else ",;:)"))

    def matches(self, patterns: list[re.Pattern[str]]) -> list[re.Match[str]]:
        """Those that overlap the mention."""
        found = (match for pattern in patterns for match in pattern.finditer(self._text))
        return [match for match in found if match.start() < self._end and match.end() > self._start]

    def covering(self, spans: list[tuple[int, int]]) -> str:
        starts, ends = zip((self._start, self._end), *spans, strict=True)
        return self._text[min(starts) : max(ends)]
