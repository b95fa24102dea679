"""How much a fact tells a reader: its confidence, more if many state it, and less if it is background."""

import math

from kgpipe.schema import Schema

_POWER = 4  # of the confidence, so that sure background comes before a doubtful fact
_BACKGROUND = 0.3
_ENDED = 0.5
_FOR_DOCUMENTS = 0.15  # for each factor of e in their number


def interest(schema: Schema, predicate: str, confidence: float, doc_count: int, ended: bool) -> float:
    weight = (_BACKGROUND if schema.relations[predicate].background else 1) * (_ENDED if ended else 1)
    return weight * confidence**_POWER * (1 + _FOR_DOCUMENTS * math.log(max(doc_count, 1)))


def interest_in_sql(schema: Schema) -> str:
    """The same, over the columns of `facts`."""
    names = ["'" + name.replace("'", "''") + "'" for name, r in schema.relations.items() if r.background]
    is_background = f"list_contains([{', '.join(names)}]::TEXT[], predicate)"
    weight = f"if({is_background}, {_BACKGROUND}, 1) * if(ended, {_ENDED}, 1)"
    return f"({weight} * pow(confidence, {_POWER}) * (1 + {_FOR_DOCUMENTS} * ln(greatest(doc_count, 1))))"
