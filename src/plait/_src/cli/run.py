"""`plait run`: a frozen graph on arrays from files."""

from __future__ import annotations

import argparse
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from plait._src.cli.models import FAILURES, MOST_SHOWN, fail, find_tensor, listing, read_model
from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.importer import graph_from
from plait._src.frontend.session import Session
from plait._src.frontend.stand_ins import is_missing, is_stand_in


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plait run",
        description="Run a frozen graph, and print a summary of each output.",
        epilog="A NAME is a tensor's, such as logits:0. The :0 may be left out.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a GraphDef, binary or text")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--input", metavar="NAME=FILE.npy", help="a tensor to feed", **repeated)
    parser.add_argument("--output", metavar="NAME", help="a tensor to compute", **repeated)
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="where to write the outputs")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        results = _run(options.model, options.input, options.output)
        if options.save:
            _save(options.save, results)
    except FAILURES as error:
        return fail("run", error)
    for name, value in results.items():
        print(f"{name}  {_summary(value)}")
    return 0


def _run(model: Path, inputs: list[str], outputs: list[str]) -> dict[str, Array]:
    graph = graph_from(read_model(model))
    if not outputs:
        read = {id(tensor) for node in graph.nodes for tensor in node.inputs}
        ends = [n for n in graph.nodes if n.outputs and read.isdisjoint(map(id, n.outputs))]
        names = listing([node.name for node in ends if node.inputs])
        raise ValueError(f"Choose what to compute with --output NAME. The graph ends in {names}.")
    fetches = {name: find_tensor(graph, name) for name in outputs}
    feeds: dict[str, Array] = {}
    for argument in inputs:
        name, _, file = argument.partition("=")
        if not name or not file:
            raise ValueError(f"--input takes NAME=FILE.npy, not {argument!r}.")
        tensor = find_tensor(graph, name)
        if tensor.name in feeds:
            raise ValueError(f"The input {name!r} is given twice.")
        feeds[tensor.name] = _load(Path(os.path.expanduser(file)), name, tensor)
    _check_runnable(list(fetches.values()), [graph.get_tensor_by_name(name) for name in feeds])
    with Session(graph=graph) as session:
        values = session.run(list(fetches.values()), feeds)
    return {name: np.asarray(value) for name, value in zip(fetches, values, strict=True)}


def _describe(tensor: Tensor) -> str:
    if tensor.ndim is None:
        return f"{tensor.dtype.name} of any shape"
    sizes = ["?" if size is None else str(size) for size in tensor.shape.as_list()]
    return f"{tensor.dtype.name}[{', '.join(sizes)}]"


def _load(file: Path, name: str, tensor: Tensor) -> Array:
    with file.open("rb") as stream:
        try:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{file} is not a .npy file of plain values: {error}.") from None
    misfit = f"The input {name!r} is {_describe(tensor)}, but {file} holds"
    if not tensor.shape.is_compatible_with(array.shape):
        raise ValueError(f"{misfit} {array.dtype.name}{list(array.shape)}.")
    dtype = tensor.dtype.base_dtype
    if dtype is dtypes.string and array.dtype.kind in "SU":
        return (np.char.encode(array) if array.dtype.kind == "U" else array).astype(object)
    if dtype is dtypes.string or not np.can_cast(array.dtype, complex if dtype.is_complex else "g"):
        raise ValueError(f"{misfit} {array.dtype.name}.")
    with np.errstate(all="ignore"):
        converted = array.astype(dtypes.numpy_dtype(dtype), copy=False)
    # Rounding to a narrower float is expected. Any other change of value is a mistake.
    if not (dtype.is_floating or dtype.is_complex or np.array_equal(converted, array)):
        raise ValueError(f"{misfit} {array.dtype.name} values that do not fit.")
    return converted


def _check_runnable(outputs: list[Tensor], fed: list[Tensor]) -> None:
    """Report all missing ops or inputs at once, before any time goes into compiling."""
    nodes = needed_nodes(outputs, given=fed)
    stand_ins = [node for node in nodes if is_stand_in(node)]
    missing = {n.type: n for n in stand_ins[::-1] if is_missing(n)}
    if missing:
        names = listing([f"{op} (node {missing[op].name!r})" for op in sorted(missing)])
        raise ValueError(
            f"The model needs {'ops' if len(missing) > 1 else 'an op'} that plait lacks: {names}."
        )
    if stand_ins:
        raise ValueError(stand_ins[0].describe(stand_ins[0].attributes["reason"]))
    unfed = [f"{n.name} ({_describe(n.outputs[0])})" for n in nodes if n.type == "Placeholder"]
    if unfed:
        raise ValueError(f"Give --input NAME=FILE.npy for {listing(unfed)}.")


def _summary(value: Array) -> str:
    is_text = value.dtype.kind in "OS"
    kind = f"{'string' if is_text else value.dtype.name}{list(value.shape)}"
    if value.size <= MOST_SHOWN or is_text or value.dtype.kind == "c":
        shown = [repr(x)[:60] if is_text else str(x) for x in value.flat[:MOST_SHOWN]]
        return f"{kind}  {' '.join(shown)}{' ...' * (value.size > MOST_SHOWN)}".rstrip()
    with np.errstate(all="ignore"):
        numbers = value.astype(np.float64)
        return (
            f"{kind}  min {numbers.min():.6g}  mean {numbers.mean():.6g}  max {numbers.max():.6g}"
        )


def _save(path: Path, results: dict[str, Array]) -> None:
    # `np.savez` takes names as keywords, where an output called "file" would clash with its own.
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, value in results.items():
                plain = value.astype(bytes) if value.dtype.kind == "O" else value
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, plain, allow_pickle=False)
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if partial.exists():
            partial.unlink()
