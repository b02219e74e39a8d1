"""`TF_NewWhile`. The client builds two graphs, which become the bodies of one `While` node."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, Port
from plait._src.capi.memory import Address, PortStruct, read_ports, write_ports
from plait._src.control.bodies import Body, inside
from plait._src.control.loops import make_while
from plait._src.control.replay import Copier
from plait._src.core import dtypes, errors
from plait._src.core.facts import Fact
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.function_reading import fitted_loop
from plait._src.frontend.libraries import library_of, use_library


class _Parameters(ctypes.Structure):
    """`TF_WhileParams`."""

    _fields_ = (
        ("ninputs", ctypes.c_int),
        ("cond_graph", ctypes.c_size_t),
        ("cond_inputs", ctypes.c_size_t),
        ("cond_output", PortStruct),
        ("body_graph", ctypes.c_size_t),
        ("body_inputs", ctypes.c_size_t),
        ("body_outputs", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
    )


class _Part:
    """The graph in which the client builds the condition or the body."""

    def __init__(self, role: str, parent: CGraph, initial: Sequence[Tensor]) -> None:
        self.role, self.owner = role, CGraph()
        use_library(self.owner.graph, library_of(parent.graph))
        with self.owner.building():
            self.inputs = [
                OPS["Placeholder"](dtype=tensor.dtype, shape=None, name=f"{role}_input{index}")
                for index, tensor in enumerate(initial)
            ]
        self.ports = (PortStruct * len(initial))()
        write_ports(ctypes.addressof(self.ports), self.owner, self.inputs)

    def result(self, port: Port, field: str) -> Tensor:
        if not port.operation:
            raise ValueError(f"`{field}` of the TF_WhileParams is not set.")
        try:
            return port.tensor(self.owner)
        except errors.OpError as error:
            raise ValueError(
                f"`{field}` is not an output of `{self.role}_graph`. {error.message}"
            ) from None

    def copy(
        self, results: list[Tensor], facts: Sequence[Fact], steady: Sequence[Tensor | None]
    ) -> Body:
        """A body for variables with these facts. Those in `steady` are read as captures."""
        body, copier = Body(self.role), Copier()
        with inside(body), self.owner.lock:
            variables = [body.add_parameter(fact) for fact in facts]
            pairs = zip(variables, steady, strict=True)
            copier.bind(self.inputs, [v if x is None else body.capture(x) for v, x in pairs])
            copier.copy(needed_nodes(results, (), self.inputs))
            copies = [copier[result] for result in results]
        if self.role == "body":
            rows = zip(copies, variables, steady, strict=True)
            copies = [copy if x is None else v for copy, v, x in rows]
        body.finish(copies, keep_effects=False)
        return body


class _Loop:
    def __init__(self, parent: CGraph, initial: list[Tensor]) -> None:
        self.parent, self.initial = parent, initial
        self.cond, self.body = _Part("cond", parent, initial), _Part("body", parent, initial)
        self.outputs = (PortStruct * len(initial))(*[PortStruct(0, -1)] * len(initial))

    def build(self, predicate: Tensor, results: list[Tensor], name: str) -> list[Tensor]:
        if predicate.dtype.base_dtype is not dtypes.bool:
            raise TypeError(f"A loop's condition must be bool, not {predicate.dtype.name}.")
        steady = []
        for index, (first, result) in enumerate(zip(self.initial, results, strict=True)):
            if result.dtype.base_dtype is not first.dtype.base_dtype:
                raise TypeError(
                    f"Loop variable {index} is {first.dtype.base_dtype.name}, "
                    f"but the body gives {result.dtype.base_dtype.name}."
                )
            is_steady = result is self.body.inputs[index] and first.dtype is first.dtype.base_dtype
            steady.append(first if is_steady else None)
        cond, body = fitted_loop(
            self.initial,
            lambda facts: self.cond.copy([predicate], facts, steady),
            lambda facts: self.body.copy(results, facts, steady),
        )
        if cond.results[0].ndim:
            raise ValueError(f"A loop's condition must be a scalar, not {cond.results[0].shape}.")
        for node in cond.nodes + body.nodes:
            if node.impossible:
                raise ValueError(f"{node.impossible}\nin node {node.name!r} of the loop {name!r}")
        return make_while(self.initial, cond, body, name)


_unfinished: dict[int, _Loop] = {}
"""By the address of the condition's graph."""


def _parameters(address: Address) -> _Parameters:
    if not address:
        raise ValueError("The TF_WhileParams is null.")
    return _Parameters.from_address(address)


@entry
def TF_NewWhile(g: CGraph, inputs: Address, ninputs: int, result: Address) -> None:
    if ninputs < 1:
        raise ValueError("A loop needs at least one input.")
    loop = _Loop(g, [port.tensor(g) for port in read_ports(inputs, ninputs)])
    fields = _parameters(result)
    fields.ninputs, fields.cond_output = ninputs, PortStruct(0, -1)
    fields.cond_graph, fields.body_graph = loop.cond.owner.address, loop.body.owner.address
    arrays = loop.cond.ports, loop.body.ports, loop.outputs
    fields.cond_inputs, fields.body_inputs, fields.body_outputs = map(ctypes.addressof, arrays)
    _unfinished[fields.cond_graph] = loop


@entry
def TF_FinishWhile(params: Address, outputs: Address) -> None:
    fields = _parameters(params)
    loop = _unfinished.pop(fields.cond_graph, None)
    if loop is None:
        raise ValueError("The TF_WhileParams is not from TF_NewWhile, or has been used already.")
    test = Port(fields.cond_output.operation, fields.cond_output.index)
    predicate = loop.cond.result(test, "cond_output")
    results = [
        loop.body.result(Port(port.operation, port.index), f"body_outputs[{index}]")
        for index, port in enumerate(loop.outputs)
    ]
    if fields.name is None:
        raise ValueError("`name` of the TF_WhileParams is not set.")
    with loop.parent.building():
        write_ports(outputs, loop.parent, loop.build(predicate, results, fields.name.decode()))


@entry
def TF_AbortWhile(params: Address) -> None:
    _unfinished.pop(_parameters(params).cond_graph, None)
