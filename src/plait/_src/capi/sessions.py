"""Sessions and their options."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.capi.devices import CDeviceList, new_incarnation
from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, COperation, Handle, Port
from plait._src.capi.memory import Address, BufferStruct, parse, read_buffer, read_bytes
from plait._src.capi.tensors import (
    FIRST_ADDRESS,
    MEMORY,
    borrower,
    delete_tensor,
    new_tensor,
    read_tensor,
)
from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.runtime.executable import Executable

Words = tuple[int, ...]
_Key = tuple[Words, Words, Words]
"""The arrays of inputs, outputs and targets, without the padding in a `TF_Output`."""


class CSessionOptions(Handle):
    target = ""


class _Feed:
    __slots__ = ("_borrow", "_shape", "_tensor")

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor
        self._shape: tuple[int, ...] | None = None
        """The last that was accepted."""
        self._borrow: Callable[[Address], Array | None] = lambda _: None

    def read(self, address: Address) -> Array:
        array = self._borrow(address)
        if array is not None:
            return array
        tensor = self._tensor
        if not address:
            raise ValueError(f"The value for {tensor.name!r} is null.")
        array, dtype = read_tensor(address, borrow=True)
        if dtype is not (wanted := tensor.dtype.base_dtype):
            raise TypeError(
                f"Cannot feed {dtype.name} for {tensor.name!r}, which is {wanted.name}."
            )
        if array.shape != self._shape:
            if not tensor.shape.is_compatible_with(array.shape):
                known = [-1 if size is None else size for size in tensor.shape.as_list()]
                raise ValueError(
                    f"Cannot feed a value of shape {list(array.shape)} for {tensor.name!r}, "
                    f"which has shape {known}."
                )
            self._shape, self._borrow = array.shape, borrower(dtype, array.shape)
        return array


class _Call:
    """One way of calling `TF_SessionRun`, resolved."""

    __slots__ = ("claims", "dtypes", "executable", "feeds")

    def __init__(self, owner: CGraph, key: _Key, resources: dict[Any, Any]) -> None:
        inputs, outputs = _tensors(owner, key[0]), _tensors(owner, key[1])
        targets = [_target(owner, address) for address in key[2]]
        _check_request(inputs, outputs, targets)
        self.claims = owner.graph.claims
        self.feeds = [_Feed(tensor) for tensor in inputs]
        self.dtypes = [tensor.dtype.base_dtype for tensor in outputs]
        self.executable = Executable(inputs, outputs, targets, resources=resources, borrowed=True)


def _tensors(owner: CGraph, words: Words) -> list[Tensor]:
    return [Port(*pair).tensor(owner) for pair in zip(words[::2], words[1::2], strict=True)]


def _target(owner: CGraph, address: Address) -> Node:
    operation = COperation.at(address)
    if operation.owner is not owner:
        message = f"The target {operation.node.name!r} is in another graph."
        raise errors.NotFoundError(None, None, message)
    return operation.node


def _check_request(inputs: list[Tensor], outputs: list[Tensor], targets: list[Node]) -> None:
    if not outputs and not targets:
        raise ValueError("Must specify at least one target to fetch or execute.")
    fed: set[int] = set()
    for tensor in inputs:
        if id(tensor) in fed:
            raise ValueError(f"{tensor.name!r} is fed more than once.")
        fed.add(id(tensor))
    for tensor in outputs:
        if id(tensor) in fed:
            raise ValueError(f"{tensor.name!r} is both fed and fetched.")
    for tensor in (*inputs, *outputs):
        if not tensor.dtype.is_numpy_compatible:
            raise NotImplementedError(
                f"{tensor.name!r} is a {tensor.dtype.name}, which plait cannot feed or fetch."
            )


class CSession(Handle):
    def __init__(self, owner: CGraph, resources: dict[Any, Any]) -> None:
        self.owner, self.graph, self.incarnation = owner, owner.graph, new_incarnation()
        self.calls: dict[_Key, _Call] = {}
        self._resources: dict[Any, Any] | None = resources
        """`None` once the session is closed."""

    def prepare(self, key: _Key, values: Words) -> _Call:
        # Threads that start together wait here for one plan, and the graph holds still for it.
        with self.owner.lock:
            if self._resources is None:
                raise errors.CancelledError(None, None, "The session has been closed.")
            call = self.calls.get(key)
            if call is None or call.claims != self.graph.claims:
                call = _Call(self.owner, key, self._resources)
                call.executable.plan_for(list(map(_Feed.read, call.feeds, values)))
                self.calls[key] = call
            return call

    def close(self) -> None:
        with self.owner.lock:
            self._resources, self.calls = None, {}


@entry
def TF_NewSessionOptions() -> Handle:
    return CSessionOptions().give()


@entry
def TF_DeleteSessionOptions(options: CSessionOptions | None) -> None:
    if options is not None:
        options.take_back()


@entry
def TF_SetTarget(options: CSessionOptions, target: str | None) -> None:
    options.target = target or ""


@entry
def TF_SetConfig(options: CSessionOptions, data: Address, length: int) -> None:
    """A config is about devices and threads, and changes no result."""
    parse("ConfigProto", read_bytes(data, length))


@entry
def TF_EnableXLACompilation(options: CSessionOptions, enable: bool) -> None:
    """plait compiles either way."""


def require_local(options: CSessionOptions) -> None:
    if options.target:
        message = f"plait runs only in this process, not at the target {options.target!r}."
        raise errors.NotFoundError(None, None, message)


@entry
def TF_NewSession(graph: CGraph, options: CSessionOptions) -> Handle:
    require_local(options)
    return CSession(graph, {}).give()


@entry
def TF_CloseSession(session: CSession) -> None:
    session.close()


@entry
def TF_DeleteSession(session: CSession | None) -> None:
    if session is not None:
        session.close()
        session.take_back()


@entry
def TF_SessionListDevices(session: CSession) -> Handle:
    return CDeviceList(session.incarnation).give()


@functools.lru_cache(maxsize=256)
def _layouts(fed: int, fetched: int, targets: int) -> tuple[struct.Struct, ...]:
    """Those of the five arrays of a run, in the order of its arguments."""
    if min(fed, fetched, targets) < 0:
        raise ValueError(f"A count must not be negative, but one is {min(fed, fetched, targets)}.")
    formats = "Pi4x" * fed, f"{fed}P", "Pi4x" * fetched, f"{fetched}P", f"{targets}P"
    return tuple(map(struct.Struct, formats))


def _check_buffers(run_options: Address, run_metadata: Address) -> None:
    """Nothing is traced, so the metadata is the empty message that its buffer already holds."""
    if run_options:
        parse("RunOptions", read_buffer(run_options))
    if run_metadata and BufferStruct.from_address(run_metadata).data:
        raise ValueError("The buffer for the run's metadata must be empty.")


def _new_tensors(arrays: Sequence[Array], call: _Call) -> list[Address]:
    made: list[Address] = []
    try:
        for array, dtype in zip(arrays, call.dtypes):  # noqa: B905
            made.append(new_tensor(array, dtype, True))
    except BaseException:
        for address in made:
            delete_tensor(address)
        raise
    return made


@entry
def TF_SessionRun(
    session: CSession,
    run_options: Address,
    inputs: Address,
    input_values: Address,
    input_count: int,
    outputs: Address,
    output_values: Address,
    output_count: int,
    targets: Address,
    target_count: int,
    run_metadata: Address,
) -> None:
    """The C function has made the outputs null already."""
    fed, given, fetched, results, run = _layouts(input_count, output_count, target_count)
    if (
        (input_count and not (inputs and input_values))
        or (output_count and not (outputs and output_values))
        or (target_count and not targets)
    ):
        raise ValueError("An array of inputs, outputs or targets is null.")
    if run_options or run_metadata:
        _check_buffers(run_options, run_metadata)
    key = (
        fed.unpack_from(MEMORY, inputs - FIRST_ADDRESS),
        fetched.unpack_from(MEMORY, outputs - FIRST_ADDRESS),
        run.unpack_from(MEMORY, targets - FIRST_ADDRESS),
    )
    values = given.unpack_from(MEMORY, input_values - FIRST_ADDRESS)
    call = session.calls.get(key)
    if call is None or call.claims != session.graph.claims:
        call = session.prepare(key, values)
    arrays = call.executable.run(list(map(_Feed.read, call.feeds, values)))
    if arrays:
        results.pack_into(MEMORY, output_values - FIRST_ADDRESS, *_new_tensors(arrays, call))
