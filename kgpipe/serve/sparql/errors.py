"""Turns Oxigraph's syntax errors into a message that points at the mistake.

Its own position is the farthest that the parser peeked, often a word or a line too far. So we look for the
first token after which it no longer reads on to the end.
"""

import bisect
import re

import pyoxigraph as ox

from kgpipe.errors import KgpipeError
from kgpipe.text.printing import printable

_ROOM = "\n" + " " * 32  # more than the parser peeks
_TOKEN = re.compile(
    r"""\#.* | <[^<>"\s]*>
    | (\"{3}|'{3}) [\s\S]*? \1 | (["']) (?:\\.|[^\\\n])*? \2
    | [?$@]?[\w:%\\-]+ (?:\.[\w:%\\-]+)*
    | \^\^ | && | \|\| | [!<>]= | \S""",
    re.VERBOSE,
)
_EXPLANATION = re.compile(r"(?:one of|,|expected) ([A-Z]\w*(?: [\w*()'-]+){3,})")
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH"}
_SHOWN = 60


def check_syntax(query: str, prefixes: dict[str, str]) -> None:
    if not query.strip():
        raise KgpipeError("The query is empty. Try: SELECT * WHERE { ?s ?p ?o } LIMIT 10")
    try:
        if _complaint(query, prefixes) is None:
            return
    except UnicodeEncodeError:
        raise KgpipeError("The query is not valid UTF-8.") from None

    tokens = list(_TOKEN.finditer(query))
    index = bisect.bisect_left(tokens, True, key=lambda token: _is_dead_end(query[: token.end()], prefixes))
    word, position = (
        (tokens[index][0], tokens[index].start()) if tokens[index:] else ("", len(query.rstrip()))
    )
    explanation = _EXPLANATION.search(_complaint(query[: position + len(word)], prefixes) or "")
    prefix = re.match(r"([\w.-]*):", word)
    if prefix and prefix[1] not in {*prefixes, *re.findall(r"(?i)PREFIX\s*([\w.-]*):", query), "_"}:
        cause = f"the prefix {prefix[0]} is not declared. These are built in: {', '.join(prefixes)}"
    elif word.upper() in _UPDATES:
        cause = "a graph is read-only, so a query must be a SELECT, ASK, CONSTRUCT or DESCRIBE"
    elif explanation:
        cause = explanation[1]
        if "unbound" in cause:
            cause += ". Beside an aggregate, each selected variable must be in GROUP BY"
    elif word in ("'", '"'):
        cause = "this quote is never closed"
    elif word:
        cause = f"did not expect “{word[:_SHOWN]}” here"
    else:
        cause = "it ends too soon. Is a brace or a bracket still open?"
    raise KgpipeError(_pointing_at(query, position, cause))


def _complaint(query: str, prefixes: dict[str, str]) -> str | None:
    try:
        ox.Store().query(query + _ROOM, prefixes=prefixes)
    except SyntaxError as error:
        return str(error)
    except (OSError, RuntimeError):
        pass  # not a matter of syntax: the real run will report it
    return None


def _is_dead_end(beginning: str, prefixes: dict[str, str]) -> bool:
    complaint = _complaint(beginning, prefixes)
    last_line = (beginning + _ROOM).count("\n") + 1
    return complaint is not None and not complaint.startswith(f"error at {last_line}:{len(_ROOM)}:")


def _pointing_at(query: str, position: int, cause: str) -> str:
    before = query[:position].rpartition("\n")[2]
    after = query[position:].partition("\n")[0].rstrip()
    place = f"line {query.count(chr(10), 0, position) + 1}, column {len(before) + 1}"
    before = printable(("…" * (len(before) > _SHOWN) + before[-_SHOWN:]).replace("\t", " "))
    after = printable((after[:_SHOWN] + "…" * (len(after) > _SHOWN)).replace("\t", " "))
    return f"Error in the query at {place}: {printable(cause)}\n  {before}{after}\n  {' ' * len(before)}^"
