"""`Metric`, which gathers rows from anywhere inside the examples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plait._src.fold.blocks.base import Block
from plait._src.fold.blocks.type_rules import OBJECT, VOID
from plait._src.fold.result_types import TensorType, TupleType

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


class Metric(Block):
    """Adds a row to the named metric. It takes a tensor, or `(tensor, label)`."""

    def __init__(self, metric_name: str) -> None:
        self._metric_name = metric_name
        super().__init__(output_type=VOID, name=str(metric_name))
        self.set_input_type_classes(TensorType, TupleType)

    @property
    def metric_name(self) -> str:
        return self._metric_name

    @property
    def _row_type(self) -> TensorType:
        given = self.input_type
        row = given[0] if isinstance(given, TupleType) else given
        assert isinstance(row, TensorType)
        return row

    def _infer(self) -> None:
        given = self.input_type
        if isinstance(given, TupleType) and not (
            len(given) == 2 and isinstance(given[0], TensorType) and given[1] == OBJECT
        ):
            raise TypeError(f"{self} takes a tensor or (tensor, PyObject label), but got {given}.")

    def _write(self, writer: Writer, value: Value) -> Value:
        if isinstance(self.input_type, TupleType):
            value, label = writer.spread(value, 2)
            writer.label(self._metric_name, label)
        writer.measure(self._metric_name, value)
        return "None"
