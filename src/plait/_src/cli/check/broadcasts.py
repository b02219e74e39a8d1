"""Broadcasts that look accidental."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.cli.check.callers import current_caller
from plait._src.cli.check.demands import Labels, input_labels
from plait._src.cli.check.findings import Finding, finding
from plait._src.core.facts import Fact
from plait._src.core.graph import bodies_of
from plait._src.core.inference import infer
from plait._src.core.locations import Location, user_location
from plait._src.core.node import Node, map_arguments
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.rules import broadcasting
from plait._src.shapes import proofs, sizes
from plait._src.shapes.sizes import Shape, Size

_REDUCTIONS = frozenset({"Sum", "Mean", "Max", "Min", "Prod"})
_ORDERINGS = frozenset({"Less", "LessEqual", "Greater", "GreaterEqual"})
_VARIABLES = frozenset({"ReadVariableOp", "VariableV2"})


class _Suspect(NamedTuple):
    """An elementwise op, with which of its operands were given their last axis by hand."""

    op: str
    location: Location | None
    widened: list[bool]


class Broadcasts:
    """Hears of ops, eager or not, and keeps at most one finding for each op of a line."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, Location | None], Finding] = {}
        self._widened: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()
        self._reduced: dict[int, tuple[weakref.ref[Tensor], weakref.ref[Tensor]]] = {}
        """By `id`, each reduction that dropped the last axis, with its input."""
        self._undecided: dict[Node, _Suspect] = {}

    def see(
        self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any], outputs: list[Tensor]
    ) -> None:
        if op.shape_rule.function is broadcasting or op.name in ("Equal", "NotEqual"):
            self._elementwise(op, arguments, outputs[0])
        elif self._widens(op, arguments, attributes):
            self._widened[id(outputs[0])] = outputs[0]
        elif op.name in _REDUCTIONS and not attributes["keep_dims"]:
            rank, key = arguments[0].ndim or 0, id(outputs[0])
            if rank > 1 and fact_of(arguments[1]).integers() in ((-1,), (rank - 1,)):
                result = weakref.ref(outputs[0], lambda _: self._reduced.pop(key, None))
                self._reduced[key] = result, weakref.ref(arguments[0])

    def _widens(self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any]) -> bool:
        if op.name in ("Cast", "Identity"):
            return id(arguments[0]) in self._widened
        return op.name in ("ExpandDims", "Reshape") or bool(attributes.get("new_axis_mask"))

    def _elementwise(self, op: Op, operands: Sequence[Tensor], result: Tensor) -> None:
        ranks = {operand.ndim for operand in operands} - {0}
        is_open = None in ranks and sum(operand.ndim != 0 for operand in operands) > 1
        if (len(ranks) < 2 and not is_open) or not current_caller().is_direct:
            return
        suspect = _Suspect(op.name, user_location(), [id(x) in self._widened for x in operands])
        labels = Labels() if result._value is not None else input_labels(result.graph)
        for whole, part in itertools.permutations(operands, 2):
            if id(part) in self._reduced and self._reduced[id(part)][1]() is whole:
                advice = (
                    "The shorter is a reduction over the other's last axis, and now lines up with "
                    "that axis instead of the ones before it. Pass keepdims=True."
                )
                self._report(suspect, fact_of(whole).shape, fact_of(part).shape, labels, advice)
        self._judge(suspect, [fact_of(operand).shape for operand in operands], labels)
        if result._value is None and not any(map(_is_weight, operands)):
            is_static = all(proofs.is_static(fact_of(operand).shape) for operand in operands)
            if is_open or not (is_static or any(suspect.widened)):
                self._undecided[result._node] = suspect

    def _judge(self, suspect: _Suspect, shapes: Sequence[Shape], labels: Labels) -> None:
        for (long, widened), (short, _) in itertools.permutations(
            zip(shapes, suspect.widened, strict=True), 2
        ):
            # `positions < lengths[:, None]` is how masks are made.
            if not long or not short or (widened and suspect.op in _ORDERINGS):
                continue
            if _crosses(long, short, on_proof=widened):
                advice = (
                    "Each element of one meets every element of the other. Squeeze or expand one "
                    "of them.\nIf this is meant, give both the same rank with tf.newaxis."
                )
                self._report(suspect, long, short, labels, advice)

    def _report(
        self, suspect: _Suspect, long: Any, short: Any, labels: Labels, advice: str
    ) -> None:
        result = tuple(map(sizes.broadcast, long, (1,) * (len(long) - len(short)) + short))
        shown = [labels.shape(shape) for shape in (short, long, result)]
        message = (
            f"{suspect.op} broadcasts {shown[0]} with {shown[1]}, giving {shown[2]}.\n{advice}"
        )
        details = {"op": suspect.op, "shapes": shown[:2], "result": shown[2]}
        item = finding("broadcast", "warning", suspect.location, message, **details)
        self.found.setdefault((suspect.op, suspect.location), item)

    def settle(
        self, nodes: Sequence[Node], inputs: Sequence[Tensor], shapes: Sequence[Shape]
    ) -> None:
        """Judge the ops that open ranks and sizes left in doubt, by the shapes of one run."""
        if self._undecided.keys().isdisjoint(nodes):
            return
        given = {id(x): Fact(x.dtype._base, s) for x, s in zip(inputs, shapes, strict=True)}
        facts = dict(given)

        def fact(tensor: Tensor) -> Fact:
            return facts.get(id(tensor)) or fact_of(tensor)

        for node in nodes:
            if node in self._undecided:
                found = [fact(operand).shape for operand in node.inputs]
                if all(map(proofs.is_static, found)):
                    self._judge(self._undecided[node], found, Labels())
            if node.inputs and not bodies_of(node):
                arguments = map_arguments(fact, node.arguments)
                inference = infer(node.definition, arguments, node.attributes, True)
                for output, inferred in zip(node.outputs, inference.facts, strict=False):
                    if not proofs.is_static(fact_of(output).shape) or inferred.value is not None:
                        facts.setdefault(id(output), inferred)


def _is_weight(tensor: Tensor) -> bool:
    """A variable's size can equal a batch's only by chance."""
    if tensor._value is not None:
        return False
    node = tensor._node
    is_snapshot = node.type == "Identity"
    return (node.inputs[0]._node if is_snapshot else node).type in _VARIABLES


def _crosses(long: tuple[Size, ...], short: tuple[Size, ...], on_proof: bool) -> bool:
    """Whether `long` is `short` with 1s after it, which broadcasting lines up the other way."""
    extra = long[len(short) :]
    if not extra or any(size != 1 for size in extra) or short[-1] in (0, 1):
        return False
    return all(
        left == right or (not on_proof and _may_be_one_size(left, right))
        for left, right in zip(long, short, strict=False)
    )


def _may_be_one_size(left: Size, right: Size) -> bool:
    """Open sizes, like two inputs' batches, that nothing tells apart: no proof, and no names."""
    if isinstance(left, int) or isinstance(right, int) or proofs.equal(left, right) is False:
        return False
    names = {getattr(sizes.as_atom(size), "name", None) for size in (left, right)}
    return len(names - {None}) < 2
