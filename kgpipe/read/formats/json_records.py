"""JSON values as records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.fields import Record, flatten, text_candidates

_DECODER = json.JSONDecoder(strict=False)  # raw tabs and control characters in strings are text too
_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_KINDS = {list: "a list", str: "a string", bool: "true or false", type(None): "null"}


def json_records(
    text: str, layout: str, is_whole_file: bool, options: ReadOptions
) -> Iterator[Record | Fault]:
    try:
        values = _parse(text)
    except Fault as fault:
        yield fault
        return
    for value in values:
        if is_whole_file and isinstance(value, dict):
            value = _unwrap(value, options)
        elif layout == "array" and isinstance(value, str):
            value = {options.text_field or "text": value}
        is_batch = isinstance(value, list) and value and isinstance(value[0], dict)
        for item in value if is_batch else [value]:
            if isinstance(item, dict):
                yield flatten(item)
            else:
                yield Fault(
                    "bad_record", f"a record must be a JSON object, not {_KINDS.get(type(item), 'a number')}"
                )


def _parse(text: str) -> list[Any]:
    """Usually one value; more where files without a last newline were joined."""
    too_deep = Fault("too_deep", f"the record is nested deeper than the limit of {limits.NESTING} levels")
    brackets = text.count("{") + text.count("[")
    if brackets > limits.JSON_CONTAINERS:
        raise Fault(
            "too_large", f"the record has over {limits.JSON_CONTAINERS:,} lists and objects; split it"
        )
    values, at = [], 0
    try:
        while (gap := _GAP.match(text, at)) and gap.end() < len(text):
            value, at = _DECODER.raw_decode(text, gap.end())
            values.append(value)
            if len(values) > 1 and not (isinstance(values[0], dict) and isinstance(value, dict)):
                raise Fault("bad_json", "invalid JSON: more follows the first value")
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise Fault("bad_json", f"invalid JSON: {cause} at character {error.pos + 1} of the record") from None
    except ValueError:
        raise Fault("bad_json", "invalid JSON: a number has thousands of digits") from None
    if brackets > limits.NESTING and _is_too_deep(values):
        raise too_deep
    return values


def _is_too_deep(level: list[Any]) -> bool:
    for _ in range(limits.NESTING):
        level = [
            child
            for value in level
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
        ]
    return any(isinstance(value, dict | list) for value in level)


def _unwrap(value: dict[str, Any], options: ReadOptions) -> Any:
    """The records inside a file's one object, or that object if it is a record itself."""

    def is_record(item: Any) -> bool:
        return isinstance(item, dict) and bool(text_candidates(tuple(flatten(item)), options))

    columns = list(value.values())
    if columns and all(isinstance(column, dict) for column in columns):
        # pandas writes {"id": {"0": ...}, "text": {"0": ...}} unless told otherwise.
        if all(column.keys() == columns[0].keys() for column in columns) and all(
            map(str.isdigit, columns[0])
        ):
            return [{name: column[row] for name, column in value.items()} for row in columns[0]] or value
        if len(columns) > 1 and all(map(is_record, columns)):
            return [{"id": key, **record} for key, record in value.items()]
    if is_record(value):
        return value
    lists = [
        item
        for item in flatten(value).values()
        if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    if len(lists) > 1:
        lists = [items for items in lists if any(map(is_record, items))]
    # A long string beside the list is more likely the text, under a name that we don't know.
    has_prose = any(isinstance(item, str) and len(item) > 1000 for item in columns)
    return lists[0] if len(lists) == 1 and not has_prose else value
