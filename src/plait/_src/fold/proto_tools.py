"""Serialized protobuf messages as trees of dicts, and the `.proto` files that describe them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import subprocess
import sys
import tempfile
import threading
from typing import Any, NamedTuple

from plait._src.formats import schema

_source_tree: list[tuple[str, str]] = []
"""Pairs of a prefix in `import` lines and the folder that it stands for. Earlier ones win."""
_lock = threading.Lock()


@functools.cache
def _pool() -> Any:
    """Imported files have a pool of their own, where they cannot clash with generated modules."""
    from google.protobuf import descriptor_pool

    return descriptor_pool.DescriptorPool()


def map_proto_source_tree_path(virtual_path: str, disk_path: str | os.PathLike[str]) -> None:
    """Has `.proto` files whose paths start with `virtual_path` looked for in `disk_path`."""
    if not isinstance(virtual_path, str):
        raise TypeError(f"virtual_path must be a string, but it is {virtual_path!r}.")
    mapping = virtual_path, os.path.abspath(os.fsdecode(disk_path))
    if "=" in virtual_path or any(os.pathsep in path for path in mapping):
        raise ValueError(
            f"The protobuf compiler cannot map {virtual_path!r} to {mapping[1]!r}: "
            f"it reads '=' and {os.pathsep!r} as separators."
        )
    if mapping not in _source_tree:
        _source_tree.append(mapping)


def import_proto_file(virtual_path: str) -> None:
    """Makes the message types of a `.proto` file known, and those of the files that it imports."""
    from google.protobuf import descriptor_pb2, descriptor_pool

    if not isinstance(virtual_path, str):
        raise TypeError(f"virtual_path must be a string, but it is {virtual_path!r}.")
    if importlib.util.find_spec("grpc_tools") is None:
        with contextlib.suppress(KeyError):
            # Its generated module has been imported, so its types are known already.
            descriptor_pool.Default().FindFileByName(virtual_path)
            return
        raise ImportError(
            "Reading .proto files needs the protobuf compiler: run `pip install 'plait[protos]'`, "
            "or import the file's generated _pb2 module instead."
        )
    files = descriptor_pb2.FileDescriptorSet.FromString(_compile(virtual_path)).file
    with _lock:
        for file in files:
            try:
                _pool().AddSerializedFile(file.SerializeToString())
            except TypeError as error:
                raise ValueError(
                    f"{file.name} clashes with a file that was imported earlier: {error}"
                ) from None
        _message_class.cache_clear()


def _compile(virtual_path: str) -> bytes:
    """The descriptors of a file and its imports, each after those that it needs."""
    if not virtual_path or virtual_path[0] in "-@":
        raise ValueError(f"{virtual_path!r} cannot be the path of a .proto file.")
    # Only another process lets the compiler's messages be read. It runs in an empty folder, since
    # it would prefer a file of that name in its working folder to the source tree's.
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "grpc_tools.protoc", "--include_imports", "-odescriptors"]
        command += [f"--proto_path={virtual}={real}" for virtual, real in _source_tree]
        finished = subprocess.run(
            [*command, virtual_path], cwd=folder, capture_output=True, text=True, errors="replace"
        )
        if finished.returncode:
            folders = ", ".join(f"{virtual!r} in {real}" for virtual, real in _source_tree)
            raise ValueError(
                f"Cannot import {virtual_path}:\n{finished.stderr.strip()}\n"
                f"map_proto_source_tree_path has mapped {folders or 'nothing'}."
            )
        with open(os.path.join(folder, "descriptors"), "rb") as stream:
            return stream.read()


@functools.cache
def _message_class(name: str) -> Any:
    from google.protobuf import descriptor_pool, message_factory

    for pool in (_pool(), descriptor_pool.Default()):
        with contextlib.suppress(KeyError):
            return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    package, _, rest = name.partition(".")
    if package == "tensorflow":
        with contextlib.suppress(KeyError):
            return schema.message_class(rest)
    raise ValueError(
        f"There is no message type {name!r}. Import its generated _pb2 module, "
        "or pass its .proto file to import_proto_file."
    )


class _Field(NamedTuple):
    name: str
    is_repeated: bool
    is_map: bool
    has_presence: bool
    is_message: bool
    labels: dict[int, dict[str, Any]] | None
    """For an enum, the tree of each number."""


@functools.cache
def _layout(descriptor: Any) -> tuple[list[_Field], list[str]]:
    """The fields of a message type, and the names of its oneofs."""
    # An `optional` field of proto3 is stored as a oneof that the schema's author never wrote.
    oneofs = [
        oneof.name
        for oneof in descriptor.oneofs
        if [oneof.name] != ["_" + field.name.removeprefix("_") for field in oneof.fields]
    ]
    return [_describe(field) for field in descriptor.fields], oneofs


def _describe(field: Any) -> _Field:
    labels: dict[int, dict[str, Any]] = {}
    for index, value in enumerate(field.enum_type.values if field.enum_type else ()):
        labels.setdefault(
            value.number, {"name": value.name, "index": index, "number": value.number}
        )
    # Version 7 of protobuf has only `is_repeated`, and version 5 only `label`.
    is_repeated = getattr(field, "is_repeated", None)
    if is_repeated is None:
        is_repeated = field.label == field.LABEL_REPEATED
    is_message = field.message_type is not None
    is_map = is_message and field.message_type.GetOptions().map_entry
    if is_map:
        return _describe(field.message_type.fields_by_name["value"])._replace(
            name=field.name, is_repeated=True, is_map=True
        )
    return _Field(field.name, is_repeated, False, field.has_presence, is_message, labels or None)


def serialized_message_to_tree(message_type_name: str, message: bytes) -> dict[str, Any]:
    """A dict of all the fields of a serialized message, in which an unset one is `None`.

    A repeated field is a list, a map a list of `key` and `value` dicts sorted by key, and an enum
    a dict of `name`, `index` and `number`. Under the name of a oneof is the name of its set field.
    """
    from google.protobuf.message import DecodeError

    if not isinstance(message_type_name, str):
        raise TypeError(f"message_type_name must be a string, but it is {message_type_name!r}.")
    message_class = _message_class(message_type_name)
    if not isinstance(message, (bytes, bytearray, memoryview)):
        raise TypeError(f"A serialized message must be bytes, not {type(message).__name__}.")
    try:
        parsed = message_class.FromString(bytes(message))
    except (DecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"These bytes are not a {message_type_name}: {error}") from None
    if not parsed.IsInitialized():
        missing = ", ".join(parsed.FindInitializationErrors())
        raise ValueError(f"This {message_type_name} lacks required fields: {missing}.")
    return _tree(parsed)


def _tree(root: Any) -> dict[str, Any]:
    result: dict[str, Any] = {}
    pending = [(root, result)]

    def convert(field: _Field, value: Any) -> Any:
        if field.is_message:
            pending.append((value, {}))
            return pending[-1][1]
        if field.labels is not None:
            # proto3 keeps a number that this version of the schema does not name.
            return dict(field.labels.get(value) or {"name": None, "index": None, "number": value})
        return value

    while pending:
        message, tree = pending.pop()
        fields, oneofs = _layout(message.DESCRIPTOR)
        for field in fields:
            if field.has_presence and not field.is_repeated and not message.HasField(field.name):
                tree[field.name] = None
                continue
            value = getattr(message, field.name)
            if field.is_map:
                value = [{"key": key, "value": convert(field, value[key])} for key in sorted(value)]
            elif field.is_repeated:
                value = [convert(field, item) for item in value]
            else:
                value = convert(field, value)
            tree[field.name] = value
        for name in oneofs:
            tree[name] = message.WhichOneof(name)
    return result
