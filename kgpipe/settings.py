"""Frozen dataclasses from JSON or TOML data, with all mistakes reported together."""

import dataclasses
import difflib
import types
from collections.abc import Container, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from kgpipe.errors import KgpipeError

T = TypeVar("T")


def parse_settings(cls: type[T], data: Any, source: str) -> T:
    problems: list[str] = []
    settings = _convert(cls, data, "", problems)
    if problems:
        raise KgpipeError(f"{source}: {'; '.join(problems)}.")
    return settings


def _convert(expected: Any, value: Any, key: str, problems: list[str]) -> Any:
    origin, arguments = get_origin(expected), get_args(expected)
    if origin is types.UnionType:  # only `X | None` occurs
        return None if value is None else _convert(arguments[0], value, key, problems)
    if origin is Literal:
        if value in arguments:
            return value
        wanted = "one of " + ", ".join(map(repr, arguments))
    elif origin is tuple:
        if isinstance(value, list):
            return tuple(
                _convert(arguments[0], item, f"{key}[{index}]", problems) for index, item in enumerate(value)
            )
        wanted = "a list"
    elif dataclasses.is_dataclass(expected):
        if isinstance(value, dict):
            return _convert_table(expected, value, f"{key}." if key else "", problems)
        wanted = "a table"
    elif type(value) is (origin or expected) or (expected is float and type(value) is int):
        return float(value) if expected is float else value
    else:
        wanted = f"of type {expected.__name__}"
    problems.append(f"{key or 'the top level'} must be {wanted}, not {value!r:.40}")
    return None


def _convert_table(cls: Any, table: dict[str, Any], prefix: str, problems: list[str]) -> Any:
    known_problems = len(problems)
    hints = get_type_hints(cls)
    for name in sorted(table.keys() - hints.keys()):
        near = difflib.get_close_matches(name, hints, n=1)
        problems.append(f"{prefix}{name} is unknown" + (f" (did you mean {near[0]}?)" if near else ""))
    values = {}
    for field in dataclasses.fields(cls):
        if field.name in table:
            values[field.name] = _convert(hints[field.name], table[field.name], prefix + field.name, problems)
        elif field.default is dataclasses.MISSING:
            problems.append(f"{prefix}{field.name} is missing")
    if len(problems) > known_problems:
        return None
    try:
        return cls(**values)
    except ValueError as error:
        problems.append(f"{prefix}{error}")
        return None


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
