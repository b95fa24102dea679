"""What the page sends, checked."""

from collections.abc import Callable, Mapping
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import Filter

_LARGEST_NUMBER = 10**9
_LONGEST_LIST = 2_000


class NotFound(KgpipeError):
    pass


class BadRequest(KgpipeError):
    pass


class Request:
    def __init__(self, parameters: Mapping[str, str], body: bytes) -> None:
        self._parameters, self._body = parameters, body

    def optional(self, name: str) -> str | None:
        return self._parameters.get(name)

    def text(self, name: str) -> str:
        if name not in self._parameters:
            raise BadRequest(f"The parameter {name} is missing.")
        return self._parameters[name]

    def number(self, name: str) -> float:
        try:
            if 0 <= (value := float(self._parameters.get(name, 0))) <= _LARGEST_NUMBER:
                return value
        except ValueError:
            pass
        raise BadRequest(f"The parameter {name} must be a number from 0 to {_LARGEST_NUMBER:,}.")

    def limit(self, default: int) -> int:
        return min(int(self.number("limit")) or default, _LONGEST_LIST)

    def body(self, shape: Any) -> Any:
        from pydantic import TypeAdapter, ValidationError  # slow to import

        try:
            return TypeAdapter(shape).validate_json(self._body)
        except ValidationError as error:
            raise BadRequest(f"The request cannot be read: {error.errors()[0]['msg']}.") from error

    @property
    def offset(self) -> int:
        return int(self.number("offset"))

    def filter(self, db: Database) -> Filter:
        if (relation := self.optional("relation")) and relation not in db.schema.relations:
            raise NotFound(f"The graph has no relation {relation}. Choose another, or all.")
        return Filter(self.number("min"), relation)


Routes = dict[str, Callable[[Database, Request], object]]
