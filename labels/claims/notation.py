"""The claims of GUIDE.md. A ValueError says what is wrong."""

import re
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

_BUSINESS = "acquired merged_with invested_in supplier_of partner_of competitor_of sued regulated_by"
_NEWS = "met visited accused criticised endorsed attacked sanctioned arrested appointed defeated represented"
BUNDLED = f"{_BUSINESS} succeeded product_of raised revenue {_NEWS}".split()
SYMMETRIC = ("merged_with", "partner_of", "competitor_of", "met")

_ENDS = re.compile(r"\b([POLMDNT]\d+(?:,[POLMDNT]\d+)*)\b")
_TAG = re.compile(r" (?:=(ended|denied|uncertain|false|both)|@(\d+))\b")


class Claim(NamedTuple):
    subject: str
    relation: str  # a bundled relation's name, or a wording with {subject} and {object}
    object: str
    status: str  # or "false"
    symmetric: bool
    sentence: int | None  # from 1


def parse_claims(line: str, entities: Collection[str]) -> list[Claim]:
    claims: list[Claim] = []
    problems = []
    for written in filter(None, (" ".join(part.split()) for part in line.split(";"))):
        try:
            claims += _parse_claim(written, entities)
        except ValueError as error:
            problems.append(f"`{written}`: {error}")
    if problems:
        raise ValueError("; ".join(problems))
    return claims


def _parse_claim(written: str, entities: Collection[str]) -> Iterator[Claim]:
    tags = _TAG.findall(written)
    parts = _ENDS.split(_TAG.sub("", written))
    if len(parts) != 5:
        raise ValueError("a claim has exactly two ends")
    before, subjects, between, objects, after = parts
    relation = f"{before}{{subject}}{between}{{object}}{after}"
    if not before + after and between.strip() in BUNDLED:
        relation = between.strip()
    elif re.search(r"[_=@]", relation) or not re.search(r"\w", before + between + after):
        raise ValueError("it is neither a bundled relation nor a clause, or it has an unknown tag")
    status = next((tag for tag, _ in tags if tag not in ("", "both")), "stated")
    symmetric = relation in SYMMETRIC or ("both", "") in tags
    sentence = next((int(number) for _, number in tags if number), None)
    for ends in product(subjects.split(","), objects.split(",")):
        if unmarked := set(ends) - set(entities):
            raise ValueError(f"{min(unmarked)} is not marked")
        if ends[0] != ends[1]:
            yield Claim(ends[0], relation, ends[1], status, symmetric, sentence)
