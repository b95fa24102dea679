"""Writes graphs for ONNX Runtime straight from the weights, with products in 8-bit integers.

That needs no torch, and takes seconds at most, so there is no export to cache.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession

from kgpipe.extract.model.weights import quantize_rows
from kgpipe.extract.onnx import protobuf

FUSED = "com.microsoft"
# Without VNNI, x86 adds two 8-bit products in 16 bits. Weights of 7 bits cannot overflow that sum,
# so every processor computes the same integers.
_WEIGHT_LEVELS = 63
_OUTLIERS = 16

# int8 has one scale for all of a product's input. A few features of a base-size encoder are so large that
# it would round the rest away, so "mixed" keeps the largest columns in float32 (Dettmers et al. 2022).
# "int8_rows" has a scale for each row, so that no row's result depends on another.
Precision = Literal["float32", "mixed", "int8", "int8_rows"]


class GraphBuilder:
    """Builds an ONNX graph. An operator's input is the name of a value, or an array of constants."""

    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._inputs: list[bytes] = []
        self._constants: list[bytes] = []
        self._nodes: list[bytes] = []

    def input(self, name: str, *shape: int | str, data_type: str = "float32") -> str:
        self._inputs.append(protobuf.typed_value(name, data_type, shape))
        return name

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(protobuf.tensor(name, array))
        return name

    def node(
        self, operator: str, *inputs: str | np.ndarray, outputs: int, domain: str = "", **attributes: Any
    ) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"node{len(self._nodes)}.{index}" for index in range(outputs)]
        self._nodes.append(protobuf.node(operator, domain, names, results, attributes))
        return results

    def cast(self, x: str, data_type: str) -> str:
        return self.step("Cast", x, to=protobuf.DATA_TYPES[data_type])

    def step(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.node(operator, *inputs, outputs=1, **attributes)[0]

    def product(self, x: str, weight: np.ndarray, bias: np.ndarray | None = None, zero: int = 128) -> str:
        """x Wᵀ + b, for x of [rows, width]. In "int8_rows", `zero` of the 256 levels are for negative x."""
        if self._precision == "float32":
            y = self.step("MatMul", x, weight.T)
            return y if bias is None else self.step("Add", y, bias)
        if self._precision == "int8":
            return self._in_int8(x, weight, bias)
        if self._precision == "int8_rows":
            y = self._in_int8_by_row(x, weight, zero)
            return y if bias is None else self.step("Add", y, bias)
        width = weight.shape[1]
        zeros = np.zeros(min(_OUTLIERS, width), np.float32)
        peaks = self.step("ReduceMax", self.step("Abs", x), np.array([0]), keepdims=0)
        _, columns = self.node("TopK", peaks, np.array([len(zeros)]), outputs=2)
        mask = self.step("ScatterElements", np.ones(width, np.float32), columns, zeros)
        ordinary = self._in_int8(self.step("Mul", x, mask), weight, bias)
        rows = self.cast(self.step("Gather", weight.T.astype(np.float16), columns), "float32")
        return self.step("Gemm", self.step("Gather", x, columns, axis=1), rows, ordinary)

    def _in_int8(self, x: str, weight: np.ndarray, bias: np.ndarray | None) -> str:
        integers, scale = quantize_rows(weight, _WEIGHT_LEVELS)
        rest = () if bias is None else ("", bias)
        return self.step("DynamicQuantizeMatMul", x, integers.T, scale, *rest, domain=FUSED)

    def _in_int8_by_row(self, x: str, weight: np.ndarray, zero: int) -> str:
        step, last_axis = self.step, np.array([1])
        integers, scale = quantize_rows(weight, _WEIGHT_LEVELS)
        below = step("Div", step("ReduceMin", x, last_axis), np.array(-zero, np.float32))
        above = step("Div", step("ReduceMax", x, last_axis), np.array(255 - zero, np.float32))
        unit = step("Max", below, above, np.array(1e-9, np.float32))
        one, zero_level = np.array(1, np.float32), np.array(zero, np.uint8)
        levels = step("QuantizeLinear", step("Mul", x, step("Reciprocal", unit)), one, zero_level)
        y = step("MatMulIntegerToFloat", levels, integers.T, one, scale, zero_level, domain=FUSED)
        return step("Mul", y, unit)

    def layer_norm(self, x: str, gain: np.ndarray, bias: np.ndarray, epsilon: float) -> str:
        """Spelled out, since the runtime's own is not vectorised and takes three times as long."""
        step, last_axis = self.step, np.array([1])
        centred = step("Sub", x, step("ReduceMean", x, last_axis))
        variance = step("ReduceMean", step("Mul", centred, centred), last_axis)
        spread = step("Sqrt", step("Add", variance, np.array(epsilon, np.float32)))
        return step("Add", step("Mul", step("Mul", centred, step("Reciprocal", spread)), gain), bias)

    def reshape(self, x: str, *shape: int) -> str:
        """As in ONNX, 0 keeps an axis."""
        return self.step("Reshape", x, np.array(shape))

    def unsqueeze(self, x: str, axis: int) -> str:
        return self.step("Unsqueeze", x, np.array([axis]))

    def transpose(self, x: str, *axes: int) -> str:
        return self.step("Transpose", x, perm=axes)

    def session(self, outputs: Sequence[str], threads: int = 1, arena: bool = True) -> InferenceSession:
        model = protobuf.model(self._nodes, self._constants, self._inputs, outputs, {"": 18, FUSED: 1})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would keep a plan for every length of input
        options.enable_cpu_mem_arena = arena
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()  # for a program that loaded it before kgpipe
        # A session made from bytes keeps them, which is a second copy of the weights.
        with TemporaryDirectory(prefix="kgpipe-") as folder:
            path = Path(folder, "graph.onnx")
            path.write_bytes(model)
            del model
            session = InferenceSession(path, options, providers=["CPUExecutionProvider"])
        session.disable_fallback()
        return session
