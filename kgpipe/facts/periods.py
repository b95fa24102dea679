"""When a fact began and ended, from the clause that states it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from kgpipe.facts.relative_dates import DATE_PATTERN, resolve_date
from kgpipe.facts.rows import LinkedClaim
from kgpipe.records import Span

Period = tuple[str | None, str | None]

_LONGEST_SENTENCE = 1_000
_LONGEST_TERM = 20  # years; few hold an office for longer
_LATEST_DOCUMENTS = 5


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_DATE = rf"(?:{DATE_PATTERN})"
_RANGE = _words(
    rf"(?:from +(?P<from>{_DATE}) +(?:to|until|till|through)|between +(?P<between>{_DATE}) +and"
    rf"|(?P<dash>\d{{4}}) *[-–—]) *(?P<to>{_DATE})"
)
_DATED = _words(
    rf"(?:(?P<preposition>since|from|effective|as of|until|till|in|on|by|before|after) +)?(?P<date>{_DATE})"
)
_STARTS = _words(
    "join(?:ed|s|ing)?|bec[ao]m(?:es?|ing)|appoint(?:ed|s)|named|elected|hired|promoted|sworn in|inaugurated"
    "|married|wed|sign(?:ed|ing)|mov(?:ed|ing)|relocated|listed|invested|began|started"
    "|took (?:office|over|charge)"
)
_ENDS = _words(
    "left|leav(?:es|ing)|resign(?:ed|s|ing)|retir(?:ed|es|ing)|(?:stepp(?:ed|ing)|steps?|stood) down"
    "|quit|departed|divorc(?:ed|ing)|fired|dismissed|ousted|sacked|ended|divested|spun off|delisted"
)
# One holder's end is the next one's start.
_TRANSFERS = _words(
    "sold|sells|acquired|acquires|bought|buys|purchased|succeed(?:ed|s|ing)|replac(?:ed|es|ing)"
)
_CLAUSE_BREAK = re.compile(
    r";|\b(?:but|where|when|while|which|who|whom|that|said|says|before|after|then)\b"
    r"|\band(?=,? (?:(?:in|on) [\w ]{3,20},? )?(?:he|she|it|they|is|was|has|had|now|later|left|quit"
    r"|became|took|sold|bought|[a-z]+ed)\b)"
)
_DONE_TO_HOLDER = _words("appoint\\w*|named|elected|hired|promoted|sign\\w*|fired|dismissed|ousted|sacked")
_HAS_OBJECT = re.compile(r" +(?:X|(?:an?|the|its|with|to|for)\b)")
_FORMER = re.compile(
    r"\b(?i:former|previous|late|ex|then)[ -](?:(?!Vice|Deputy)[A-Z][\w.]* ){0,2}"
    r"(?i:president|(?:prime|first) minister|chancellor|premier|governor|mayor|king|queen|leader|chair\w*"
    r"|chief executive(?: officer)?|ceo|(?:head )?coach|manager),? \Z"
)
_YEAR = re.compile(r"\b((?:1\d|20)\d\d)s?\b")
_PRESENT = _words("is|are|has|have|says|since|now|today|still|remains")
_PLANNED = _words("will|next|shall|to take|due to|set to")


def stated_period(
    text: str,
    evidence: Sequence[Span],
    ends: tuple[Sequence[Span], Sequence[Span]],
    names: Sequence[Span],
    ended: bool,
    today: str | None,
) -> Period:
    """`ends` are the mentions of the subject and the object, `names` of all entities in the evidence."""
    clauses, positions = _clauses(text, evidence, ends, names)
    found: dict[bool, str | None] = {}  # by whether it is the end
    for clause in clauses:
        is_planned = bool(_PLANNED.search(clause))
        if (period := _RANGE.search(clause)) and (not period["dash"] or ended):
            first = period["from"] or period["between"] or period["dash"]
            return resolve_date(first, today), resolve_date(period["to"], today, is_planned)
        for match in _DATED.finditer(clause):
            if (
                is_end := _bound(clause, match, ended, positions if clause is clauses[0] else None)
            ) is not None:
                found.setdefault(is_end, resolve_date(match["date"], today, is_planned))
    start, end = found.get(False), found.get(True)
    return (None, None) if start and end and end < start[: len(end)] else (start, end)


def is_past_holder(text: str, evidence: Sequence[Span], holder: Sequence[Span], today: str | None) -> bool:
    """Whether the evidence calls an office's holder former, or tells only of what they did long ago."""
    for start, end in evidence:
        for mention in (m for m in holder if start <= m.start < end <= start + _LONGEST_SENTENCE):
            if _FORMER.search(text, start, mention.start):
                return True
            years = [int(year) for year in _YEAR.findall(text, start, end)]
            if today and years and max(years) + _LONGEST_TERM < int(today[:4]):
                return not _PRESENT.search(text, start, end)
    return False


def pooled_period(evidence: Sequence[LinkedClaim]) -> tuple[bool, str | None, str | None]:
    """Whether a fact has ended, and its start and end. Only a later document can take an ending back."""
    endings = [claim for claim in evidence if claim.status == "ended"]
    ended = False
    if endings:
        first = min((claim.date for claim in endings if claim.date), default=None)
        dated = sorted(
            (c.date, c.confidence, c.status) for c in evidence if c.date and first and c.date >= first
        )
        undated = [(None, c.confidence, c.status) for c in evidence if not (c.date and first)]
        votes = [
            confidence if status == "ended" else -confidence / (1 if date and date != first else 4)
            for date, confidence, status in (*dated[-_LATEST_DOCUMENTS:], *undated)
        ]
        ended = sum(sorted(votes)) >= 0
    # The end of an earlier term says nothing of the present one.
    current = evidence if ended else [claim for claim in evidence if claim.status != "ended"]
    start = _best([(claim.confidence, claim.valid_from) for claim in current if claim.valid_from])
    end = _best([(claim.confidence, claim.valid_to) for claim in current if claim.valid_to])
    return ended, None if start and end and end < start[: len(end)] else start, end


def _best(dates: list[tuple[float, str]]) -> str | None:
    """The most confident, as fine as any that agrees with it."""
    if not dates:
        return None
    return max((len(date), sure, date) for sure, date in dates if date.startswith(max(dates)[1]))[2]


def _clauses(
    text: str, evidence: Sequence[Span], ends: tuple[Sequence[Span], Sequence[Span]], names: Sequence[Span]
) -> tuple[list[str], tuple[int, int]]:
    """The clause that names a fact's second end, later ones that name nothing else, and the ends' places.

    The first end's place is negative if it lies before that clause.
    """
    for start, end in sorted(evidence, reverse=True):
        inside = [[m.start for m in mentions if start <= m.start < end] for mentions in ends]
        if any(inside):
            break
    else:
        return [], (0, 0)
    sentence = text[start:end]
    if len(sentence) > _LONGEST_SENTENCE or not _DATED.search(sentence):
        return [], (0, 0)
    for name in (name for name in names if start <= name.start and name.end <= end):
        # A name may hold a month, a year or a verb.
        sentence = (
            sentence[: name.start - start] + "X" * (name.end - name.start) + sentence[name.end - start :]
        )
    pairs = [(abs(a - b), max(a, b)) for a in inside[0] or inside[1] for b in inside[1] or inside[0]]
    position = min(pairs)[1] - start
    cuts = [0, *(match.start() for match in _CLAUSE_BREAK.finditer(sentence)), len(sentence)]
    own = {*inside[0], *inside[1]}
    clauses: list[str] = []
    for first, last in pairwise(cuts):
        if clauses and any(first <= name.start - start < last and name.start not in own for name in names):
            break
        if last > position:
            clauses.append(sentence[first:last])
    opening = max(cut for cut in cuts if cut <= position)
    first_end = min(own) - start if all(inside) else -1
    return clauses, (first_end - opening, position - opening)


def _bound(clause: str, date: re.Match[str], ended: bool, places: tuple[int, int] | None) -> bool | None:
    """Whether this date is the fact's end, or its start; None if it is neither."""
    preposition = (date["preposition"] or "").lower()
    if preposition in ("until", "till"):
        return True
    if preposition in ("by", "before", "after") or (not preposition and date["date"][0].isdigit()):
        return None
    cues = [
        (abs(cue.start() - date.start()), is_end)
        for pattern, is_end in ((_STARTS, False), (_ENDS, True), (_TRANSFERS, ended))
        for cue in pattern.finditer(clause)
        if places is None or _concerns(cue, clause, *places)
    ]
    if cues and min(cues)[1]:
        return True if ended else None
    return False if cues or preposition in ("since", "from", "effective", "as of") else None


def _concerns(cue: re.Match[str], clause: str, first_end: int, second_end: int) -> bool:
    if cue.start() < first_end:  # in "he became an aide to Ada at Orlo", the verb is another's
        return bool(_DONE_TO_HOLDER.fullmatch(cue[0]) or _TRANSFERS.fullmatch(cue[0]))
    # In "Ada of Orlo signed a deal", it is about something else.
    return cue.start() < second_end or not _HAS_OBJECT.match(clause, cue.end())
