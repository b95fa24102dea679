"""The words that a column's header or an item's label stands for, between a subject and a value."""

import re

_LABELS = {
    "was born in": r"born(?: in| on)?|birth ?(?:place|date|year)?|\w+ of birth|dob",
    "died in": "died|death|death ?(?:place|date|year)|(?:place|date|year) of death|died (?:in|on)",
    "works for": "(?:current )?employer|works? (?:for|at)|employed by|affiliation|workplace",
    "studied at": "education|alma mater|(?:educated|studied) at|university|college|school",
    "is married to": "spouse|wife|husband|married to",
    "is a citizen of": "citizenship|nationality|country of citizenship",
    "lives in": "residence|lives in",
    "is the child of": "parents?|father|mother",
    "is the parent of": "children|child|sons?|daughters?",
    "is a member of": "member of|(?:political )?party|membership",
    "plays for": "(?:current )?(?:team|club)",
    "received the": "awards?|prizes?|honou?rs",
    "is the": "role|position|job title|occupation|profession",
    "was founded in": "founded|established|formed|inception|(?:year|date) (?:founded|established)|founded in",
    "was founded by": "(?:co-?)?founders?|founded by",
    "is headquartered in": "headquarters|hq|head office|based in",
    "is located in": "location|located in|city|country|state|region|province",
    "is owned by": "owners?|owned by",
    "is a subsidiary of": "parent (?:company|organi[sz]ation)|subsidiary of",
    "owns the subsidiaries": "subsidiar(?:y|ies)",
    "is led by chief executive": "ceo|chief executive(?: officer)?",
    "makes": "products?",
    "was made by": "manufacturer|maker",
    "was developed by": "developers?",
    "was written by": "authors?|writers?",
    "was directed by": "director",
    "was published by": "publisher",
    "was released in": "released|release (?:date|year)|publication (?:date|year)|published",
    "stars": "starring|cast",
    "has its capital at": "capital",
}
_KNOWN = re.compile("|".join(f"({labels})" for labels in _LABELS.values()))
_PHRASES = list(_LABELS)
_PASSIVE = re.compile(r"[a-z]+(?:ed|en|lt|de) (?:by|in|on|at|to|from|with)")
_ORGANIZATION = re.compile("company|organi[sz]ation|firm|institution")
_SUBJECT = re.compile(
    "(?:(?:full|company|employee|legal) )?name|person|employee|player|member|officer|speaker|entity|film|book"
)
_CREDIT = re.compile(r"authors?|writers?|publi.*|(?:posted|updated|written|edited|reviewed|filed) \w+")
_NUMBERING = re.compile(r"|#|n[or]|number|id|\w+ id|rank|row|index|date|year")


def phrase_for(label: str) -> str | None:
    label = _plain(label)
    if known := _KNOWN.fullmatch(label):
        return _PHRASES[(known.lastindex or 1) - 1]
    return f"was {label}" if _PASSIVE.fullmatch(label) else None


def names_subject(label: str) -> bool:
    return _SUBJECT.fullmatch(_plain(label)) is not None


def names_organization(label: str) -> bool:
    return _ORGANIZATION.fullmatch(_plain(label)) is not None


def is_credit(label: str) -> bool:
    """Under a heading, these may speak of the page, and not of what the heading names."""
    return _CREDIT.fullmatch(_plain(label)) is not None


def is_numbering(label: str) -> bool:
    return _NUMBERING.fullmatch(_plain(label)) is not None


def _plain(label: str) -> str:
    return " ".join(label.lower().replace("(s)", "").replace("_", " ").strip(" *:.").split())
