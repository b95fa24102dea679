"""N-Triples terms and lines, a column at a time. A null anywhere in a triple makes its line null."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# A column of terms, or one term for all rows.
Terms: TypeAlias = pa.Array | str
# A line for each row of a table, or any number of lines and the row that each belongs to.
Lines: TypeAlias = pa.Array | tuple[pa.Array, pa.Array]

_TEXT = pa.large_string()  # a shard's lines may pass 2 GB
_NEEDS_ESCAPE = r'[\x00-\x1f\x7f-\x9f"\\\x{2028}\x{2029}\x{fffe}\x{ffff}]'
# Beyond what the grammar asks, so that tools which split on any line break still see one triple a line.
_ESCAPES = {
    code: f"\\u{code:04X}" for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF)
} | str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_NEEDS_QUOTING = r"[^A-Za-z0-9_.~-]"
_COMPRESSION_LEVEL = 6  # level 3 is hardly faster, and an eighth larger

_NOT_IN_AN_IRI = re.compile(r"[^\w\-.~:/?#\[\]@!$&'()*+,;=%]|%(?![0-9A-Fa-f]{2})")


def join(*parts: Terms) -> pa.Array:
    arguments = [pa.scalar(part, _TEXT) if isinstance(part, str) else part.cast(_TEXT) for part in parts]
    return pc.binary_join_element_wise(*arguments, pa.scalar("", _TEXT))


def lines(subjects: Terms, predicates: Terms, objects: Terms) -> pa.Array:
    return join(subjects, " ", predicates, " ", objects, " .\n")


def row_by_row(properties: Iterable[Lines]) -> pa.Array:
    """Each row's lines together, without the nulls. Its ids then repeat where gzip can see them."""
    texts, rows = [], []
    for found in properties:
        text, owners = found if isinstance(found, tuple) else (found, np.arange(len(found)))
        texts.append(text.drop_null())
        rows.append(np.asarray(owners)[np.asarray(text.is_valid())])
    return pa.concat_arrays(texts).take(np.argsort(np.concatenate(rows), kind="stable"))


def gzipped(triples: pa.Array) -> bytes:
    _, offsets, text = triples.buffers()
    bounds, buffer = memoryview(offsets).cast("q"), io.BytesIO()
    with gzip.GzipFile("", "wb", _COMPRESSION_LEVEL, buffer, mtime=0) as archive:
        archive.write(text[bounds[triples.offset] : bounds[triples.offset + len(triples)]])
    return buffer.getvalue()


def gunzipped(data: bytes) -> pa.Array:
    text = gzip.decompress(data)
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate([[0], ends], dtype=np.int64)
    return pa.Array.from_buffers(_TEXT, len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(text)])


def iris(namespace: str, names: pa.Array) -> pa.Array:
    return join("<" + namespace, quoted(names), ">")


def quoted(names: pa.Array) -> pa.Array:
    return _rewrite(names, _NEEDS_QUOTING, lambda name: quote(name, safe=""))


def strings(texts: pa.Array) -> pa.Array:
    return join('"', _rewrite(texts, _NEEDS_ESCAPE, lambda text: text.translate(_ESCAPES)), '"')


def typed(values: pa.Array, datatype: str) -> pa.Array:
    """For numbers and booleans, which need no escapes."""
    return join('"', values, f'"^^<{datatype}>')


def mapped(values: pa.Array, term: Callable[[str], str | None]) -> pa.Array:
    """Calls `term` once for each distinct value."""
    encoded = values.dictionary_encode()
    return pa.array([term(value) for value in encoded.dictionary.to_pylist()], _TEXT).take(encoded.indices)


def is_iri(text: str) -> bool:
    import pyoxigraph  # its parser is strict, where rdflib's takes nearly anything

    try:
        pyoxigraph.NamedNode(text)
    except ValueError:
        return False
    return True


def mended_iri(text: str) -> str | None:
    """An absolute IRI, with spaces and the like percent-encoded; None if the text is not one."""
    if is_iri(text):
        return text
    mended = _NOT_IN_AN_IRI.sub(lambda match: quote(match[0], safe=""), text)
    return mended if is_iri(mended) else None


def expanded(name: str, namespaces: Mapping[str, str]) -> str:
    """`wd:Q7186` in full. Left short, it would be an IRI of the scheme `wd`, which no query asks for."""
    prefix, colon, local_name = name.partition(":")
    is_short = colon and prefix in namespaces and not local_name.startswith("//")
    return namespaces[prefix] + local_name if is_short else name


def _rewrite(texts: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    """Only the few texts that match the pattern pass through Python."""
    matches = pc.match_substring_regex(texts, pattern).fill_null(False)
    if not matches.true_count:
        return texts
    rewritten = mapped(texts.filter(matches), rewrite)
    return pc.replace_with_mask(texts.cast(_TEXT), matches, rewritten)
