"""Refuses SERVICE, by which a query would reach another host, and could tell it what the graph holds."""

import re
import secrets
import string

from kgpipe.errors import KgpipeError
from kgpipe.serve.sparql.errors import check_syntax

# SPARQL lets any letter be written as an escape.
_WORD = re.compile(
    "".join(rf"(?:{c}|\\u0*(?:{ord(c):x}|{ord(c.upper()):x}))" for c in "service"), re.IGNORECASE
)


def refuse_service(query: str, prefixes: dict[str, str]) -> None:
    """The parser decides: with other letters for the word, a query still parses unless it was the keyword."""
    letters = "".join(secrets.choice(string.ascii_lowercase) for _ in range(7))
    try:
        check_syntax(_WORD.sub(letters, query), prefixes)
    except KgpipeError as error:
        if letters in str(error).partition("\n")[0].lower():
            raise KgpipeError("SERVICE is not allowed here: a query may read only this graph.") from None
        raise KgpipeError(str(error).replace(letters, "service")) from None
