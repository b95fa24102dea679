"""Which field of a record holds the text, the id and the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from kgpipe.read.faults import Fault
from kgpipe.read.options import ReadOptions
from kgpipe.text.normalizing import normalize

Record = Mapping[str, Any]

# An earlier group wins over a later one. Two fields from one group are ambiguous.
_TEXT = (
    ("text",),
    (
        *("body", "content", "contents", "fulltext", "maintext", "bodytext", "plaintext", "rawtext"),
        *("articletext", "articlebody", "documenttext", "pagecontent"),
    ),
    ("article", "document", "abstract", "passage"),
)
_ID = (("id",), ("docid", "documentid"), ("_id",), ("articleid", "uid", "uuid", "guid"))
_TITLE = ("title", "headline")
_URL = ("url", "uri", "link", "sourceurl", "permalink")
_DATE = (
    *("date", "published", "publishedat", "publisheddate", "datepublished", "publicationdate"),
    *("publishdate", "pubdate", "created", "createdat", "timestamp"),
)
_VERSION = ("version", "revision", "rev", "versionnumber", "revisionid", "revid")
_UPDATED = (
    *("updated", "updatedat", "dateupdated", "lastupdated", "modified", "modifiedat", "datemodified"),
    *("lastmodified", "versioncreated"),
)
_NESTED_LEVELS = 4


@dataclass(frozen=True, slots=True)
class Fields:
    text: str
    id: str | None
    title: str | None
    url: str | None
    date: str | None
    version: str | None
    updated: str | None
    carried: tuple[tuple[str, str], ...]  # as the user named it, and as the record does

    def names(self) -> list[str]:
        names = [self.text, self.id, self.title, self.url, self.date, self.version, self.updated]
        names += [name for _, name in self.carried]
        return [name for name in dict.fromkeys(names) if name is not None]


def flatten(record: Record, levels: int = _NESTED_LEVELS) -> dict[str, Any]:
    """Adds the fields of inner objects under dotted names, such as `meta.url`."""
    flat = dict(record)
    for name, value in record.items():
        if isinstance(value, dict) and levels > 1:
            for inner_name, inner in flatten(value, levels - 1).items():
                flat.setdefault(f"{name}.{inner_name}", inner)
    return flat


def text_candidates(names: Sequence[str], options: ReadOptions) -> list[str]:
    if options.text_field is not None:
        return _named(names, options.text_field)
    inner = [name for name in names if _key(name).endswith(".text")]
    found = _by_groups(names, _TEXT, "")
    # In {"content": {"text": ...}}, content is only a wrapper.
    wrapped = [name for name in inner if name.rpartition(".")[0] in found]
    return wrapped or found or _by_groups(names, _TEXT, "_source.")


@lru_cache(maxsize=64)
def choose_fields(names: tuple[str, ...], options: ReadOptions) -> Fields:
    text = _only(text_candidates(names, options), "text", options.text_field, names)
    prefix = _key(text[: text.rfind(".") + 1])
    ids = _named(names, options.id_field) if options.id_field else _by_groups(names, _ID, "")
    ids = ids or ([] if options.id_field else _by_groups(names, _ID, prefix))
    keys = {_key(name): name for name in reversed(names)}

    def first(wanted: Sequence[str]) -> str | None:
        places = (place + key for place in ("", prefix, "meta.", "metadata.") for key in wanted)
        return next((keys[key] for key in places if key in keys), None)

    return Fields(
        text=text,
        id=_only(ids, "id", options.id_field, names) if ids or options.id_field else None,
        title=first(_TITLE),
        url=first(_URL),
        date=first(_DATE),
        version=first(_VERSION),
        updated=first(_UPDATED),
        carried=tuple((asked, found[0]) for asked in options.carry_fields if (found := _named(names, asked))),
    )


def _key(name: str) -> str:
    """Without case, padding or separators. A leading underscore counts: `_id` is not `id`."""
    name = normalize("NFKC", name).strip("\ufeff\u200b \t\r\n").casefold()
    return re.sub(r"[\s-]|(?<=[^.])_", "", name)


def _named(names: Sequence[str], asked: str) -> list[str]:
    key = _key(asked)
    return [name for name in names if name == asked] or [name for name in names if _key(name) == key]


def _by_groups(names: Sequence[str], groups: Sequence[Sequence[str]], prefix: str) -> list[str]:
    keys = [_key(name) for name in names]
    for group in groups:
        wanted = {prefix + key for key in group}
        if found := [name for name, key in zip(names, keys, strict=True) if key in wanted]:
            return found
    return []


def _only(found: Sequence[str], role: str, asked: str | None, names: Sequence[str]) -> str:
    if len(found) == 1:
        return found[0]
    remedy = f"the fields are {_listed(names)}. Name one with --{role}_field"
    if found:
        raise Fault("ambiguous_field", f"the {role} could be in any of {_listed(found)}; {remedy}")
    missing = f"no {role} field" if asked is None else f"no field {asked!r}"
    raise Fault(f"no_{role}_field", f"{missing}; {remedy}" if names else f"{missing}; the record is empty")


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:30])
    return shown + (f" and {len(names) - 30} more" if len(names) > 30 else "")
