"""In a transcript, "I" is whoever is speaking."""

import re
from collections import Counter
from collections.abc import Iterator

import regex

from kgpipe.extract.preparation.noise import NAME_WORD, NEXT_NAME_WORD
from kgpipe.extract.preparation.phrases import phrase_for
from kgpipe.extract.preparation.rewriting import PASSAGE_BREAK, Edit, Piece, copied
from kgpipe.records import Span

_TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?[\])]?"
_LABEL = regex.compile(
    rf"(?m)^(?:{_TIME} )?\**+(?P<name>{NAME_WORD}{NEXT_NAME_WORD}{{0,3}})"
    rf"(?:,[^:\n]{{1,60}}| \([^()\n]{{1,60}}\)| {_TIME})?\**:\**(?=\s)"
)
# The numeral of Charles I is no pronoun.
_FIRST_PERSON = regex.compile(
    r"“[^“”]{1,1000}”|‘[^‘\n]{1,1000}?’(?!\w)|\"[^\"]{1,1000}\""  # someone else's words
    r"|(?P<pronoun>(?: myself|(?<![\w'’-])(?:[Mm]y|me"
    r"|(?<!(?:[\p{L},] |\()\p{Lu}\p{Ll}+ )I(?:['’](?:m|ve|ll|d)| am| have| do|(?! \p{Lu}\p{Ll}))))"
    r"(?![\w-]|\.\w))"
)
_AFTER_NAME = {"my": "'s", "i'm": " is", "i am": " is", "i've": " has", "i have": " has", "i do": " does"}
_AFTER_NAME |= {"i'll": " will", "i'd": " would"}
_ROLE = re.compile(r"(?i)[QA]|question|answer|host|guest|moderator|operator|interviewe[re]|speaker.*")
_NO_SPEAKER = re.compile(r"(?i)from|to|cc|subject|date|sent|note|update|source|photo|example")
_LONGEST_TURN = 5000  # characters


def named_speakers(text: str) -> Iterator[Edit]:
    turns = _turns(text) if ":" in text else []
    for (label, speaker), end in zip(
        turns, [*(label.start() for label, _ in turns[1:]), len(text)], strict=False
    ):
        last = min(end, label.end() + _LONGEST_TURN)
        pronouns = [match for match in _FIRST_PERSON.finditer(text, label.end(), last) if match["pronoun"]]
        if pronouns:
            yield from (Edit(place, place, [PASSAGE_BREAK]) for place in (label.start(), end))
        if not pronouns or speaker is None:
            continue
        # The label is a sentence of its own, or the model would read two names in a row.
        yield Edit(text.rindex(":", 0, label.end()), label.end(), [Piece(".")])
        for pronoun in pronouns:
            spoken = pronoun[0].lower().replace("’", "'")
            name = copied(text, speaker, Span(*label.span()), Span(*pronoun.span()))
            ending = Piece(_AFTER_NAME.get(spoken, ""))
            yield Edit(pronoun.start(), pronoun.end(), [] if spoken == " myself" else [name, ending])


def _turns(text: str) -> list[tuple[regex.Match[str], Span | None]]:
    """Each turn's label, with the speaker's full name if it is known. Empty if this is no transcript."""
    labels = [label for label in _LABEL.finditer(text) if not _NO_SPEAKER.fullmatch(label["name"])]
    labels = [label for label in labels if not phrase_for(label["name"])]
    # After the first turn, a speaker may go by one name or by initials.
    full_names: dict[str, set[str]] = {}
    places = {label["name"].lower(): Span(*label.span("name")) for label in reversed(labels)}
    for name in places:
        if len(words := name.split()) > 1:
            for short in (words[0], words[-1], "".join(word[0] for word in words)):
                full_names.setdefault(short, set()).add(name)
    speakers = []
    for label in labels:
        name = label["name"].lower()
        speakers.append(next(iter(full_names[name])) if len(full_names.get(name, ())) == 1 else name)
    counts = Counter(speakers)
    if len(counts) < 2:
        return []
    # Any line may open with a name and a colon, but in a transcript most do, or a speaker comes back.
    is_dense = 2 * len(labels) > len(re.findall(r"(?m)^.", text))
    recurring = sum(count for count in counts.values() if count > 1)
    if not is_dense and 2 * recurring <= len(labels):
        return []
    return [
        (label, None if _ROLE.fullmatch(speaker) else places[speaker])
        for label, speaker in zip(labels, speakers, strict=True)
    ]
