"""The few protobuf messages of an ONNX model that we write. Field numbers are those of `onnx.proto`.

The `onnx` package would write them too, but importing it takes over a second in every process.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

DATA_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9, "float16": 10}
_IR_VERSION = 8
_INT, _INTS = 2, 7

Field = tuple[int, int | str | bytes]


def _varint(number: int) -> bytes:
    number &= 2**64 - 1  # a negative number is written as its complement
    sevens = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(seven | 0x80 for seven in sevens[:-1]), sevens[-1]])


def _message(*fields: Field) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _each(number: int, values: Iterable[int | str | bytes]) -> list[Field]:
    return [(number, value) for value in values]


def tensor(name: str, array: np.ndarray) -> bytes:
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return _message(*_each(1, array.shape), (2, DATA_TYPES[array.dtype.name]), (8, name), (9, data))


def typed_value(name: str, data_type: str, shape: Sequence[int | str]) -> bytes:
    axes = _message(*_each(1, (_message((1 if isinstance(size, int) else 2, size)) for size in shape)))
    return _message((1, name), (2, _message((1, _message((1, DATA_TYPES[data_type]), (2, axes))))))


def node(
    operator: str,
    domain: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    attributes: Mapping[str, int | Sequence[int]],
) -> bytes:
    settings = (
        _message((1, name), (3, value), (20, _INT))
        if isinstance(value, int)
        else _message((1, name), *_each(8, value), (20, _INTS))
        for name, value in attributes.items()
    )
    return _message(*_each(1, inputs), *_each(2, outputs), (4, operator), *_each(5, settings), (7, domain))


def model(
    nodes: Sequence[bytes],
    constants: Sequence[bytes],
    inputs: Sequence[bytes],
    outputs: Sequence[str],
    opsets: Mapping[str, int],
) -> bytes:
    results = (_message((1, name)) for name in outputs)
    graph = _message(
        *_each(1, nodes), (2, "graph"), *_each(5, constants), *_each(11, inputs), *_each(12, results)
    )
    imports = (_message((1, domain), (2, version)) for domain, version in opsets.items())
    return _message((1, _IR_VERSION), (7, graph), *_each(8, imports))
