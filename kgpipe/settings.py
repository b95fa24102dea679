"""Frozen dataclasses from JSON or TOML data, with all mistakes reported together."""

import dataclasses
import difflib
import json
from collections.abc import Container, Mapping
from typing import Any, TypeVar, get_args, get_type_hints

from kgpipe.errors import KgpipeError

T = TypeVar("T")


def parse_settings(cls: type[T], data: Any, source: str) -> T:
    from pydantic import TypeAdapter, ValidationError  # slow to import, and most commands parse none

    try:
        # Through JSON, where strict mode still takes a list for a tuple and a table for a dataclass.
        return TypeAdapter(cls).validate_json(json.dumps(data, default=str), strict=True, extra="forbid")
    except ValidationError as error:
        problems = (_describe(cls, problem) for problem in error.errors())
        raise KgpipeError(f"{source}: {'; '.join(problems)}.") from error


def _describe(cls: Any, problem: Mapping[str, Any]) -> str:
    path = problem["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
    if problem["type"] == "missing":
        return f"{key} is missing"
    if problem["type"] == "value_error":  # from a `__post_init__`, whose message starts with the field
        return f"{key}.{problem['ctx']['error']}".removeprefix(".")
    if problem["type"] == "unexpected_keyword_argument":
        for part in path[:-1]:
            cls = get_args(cls)[0] if isinstance(part, int) else get_type_hints(cls)[part]
        near = difflib.get_close_matches(path[-1], get_type_hints(cls), n=1)
        return f"{key} is unknown" + (f" (did you mean {near[0]}?)" if near else "")
    return f"{key} {problem['msg'].replace('Input should', 'must')}, not {problem['input']!r:.40}"


def changed_settings(value: Any, ignored: Container[str] = ()) -> Any:
    """As JSON data, without what has its default, so that it stays the same when a setting is added."""
    if isinstance(value, tuple):
        return [changed_settings(item, ignored) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    return {
        field.name: changed_settings(getattr(value, field.name), ignored)
        for field in dataclasses.fields(value)
        if field.name not in ignored and getattr(value, field.name) != field.default
    }


def known_keys(cls: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """A stored graph may hold keys that a later release added."""
    return {key: value for key, value in data.items() if key in cls.__annotations__}


def require_positive(settings: Any, *names: str) -> None:
    for name in names:
        if getattr(settings, name) <= 0:
            raise ValueError(f"{name} must be above 0, not {getattr(settings, name)}")
