"""TensorFlow's protobuf messages, built at first use from the tables in `schemas/`.

A table has the headings `file PATH [proto2]`, `message NAME` and `enum NAME`. Below a message are
its fields as `number:name:type`, and below an enum its values as `NAME=number`. `T[]` is a repeated
field, `T[K]` a map from `K`, and `T|group` a member of a oneof. A type that starts with a dot is
nested in the current message. A file's imports follow from the types that it uses.
"""

from __future__ import annotations

import copyreg
import functools
import importlib
import os
import re
from typing import Any, NamedTuple

from plait._src import formats
from plait._src.core import forks

_PACKAGE = "tensorflow"
_FOLDER = os.path.join(os.path.dirname(__file__), "schemas")
_TABLES = (
    "graph.txt",
    "session.txt",
    "definitions.txt",
    "models.txt",
    "checkpoints.txt",
    "records.txt",
)
_WELL_KNOWN = {"google.protobuf.Any": "any", "google.protobuf.BoolValue": "wrappers"}
_FIELD = re.compile(r"(\d+):(\w+):([\w.]+)(?:\[(\w*)\])?(?:\|(\w+))?")
_lock = forks.new_lock()


class _Type(NamedTuple):
    file: str
    is_enum: bool
    members: list[str]


@functools.cache
def _tables() -> tuple[dict[str, _Type], dict[str, str]]:
    """Every message and enum by name, and the syntax of each file."""
    types: dict[str, _Type] = {}
    syntaxes: dict[str, str] = {}
    for table in _TABLES:
        with open(os.path.join(_FOLDER, table), encoding="utf-8") as stream:
            lines = stream.readlines()
        for line in lines:
            match line.partition("#")[0].split():
                case ["file", file, *syntax]:
                    syntaxes[file] = syntax[0] if syntax else "proto3"
                case [("message" | "enum") as kind, name]:
                    types[name] = _Type(file, kind == "enum", [])
                case members if members:
                    types[name].members.extend(members)
    return types, syntaxes


@functools.cache
def _pool() -> Any:
    from google.protobuf import descriptor_pool

    return (
        descriptor_pool.Default() if formats.uses_default_pool else descriptor_pool.DescriptorPool()
    )


@functools.cache
def _add_file(path: str) -> None:
    from google.protobuf import descriptor_pb2

    if path.startswith("google/"):
        module = importlib.import_module(path.removesuffix(".proto").replace("/", ".") + "_pb2")
        _pool().AddSerializedFile(module.DESCRIPTOR.serialized_pb)
        return
    types, syntaxes = _tables()
    file = descriptor_pb2.FileDescriptorProto(name=path, package=_PACKAGE, syntax=syntaxes[path])
    messages: dict[str, Any] = {}
    for name, declared in types.items():
        if declared.file != path:
            continue
        outer, _, short = name.rpartition(".")
        if outer and outer not in types:
            file.package = f"{_PACKAGE}.{outer}"
        if declared.is_enum:
            enum = messages.get(outer, file).enum_type.add(name=short)
            for label, _, number in (member.partition("=") for member in declared.members):
                enum.value.add(name=label, number=int(number))
        else:
            siblings = messages[outer].nested_type if outer in messages else file.message_type
            messages[name] = siblings.add(name=short)
            for member in declared.members:
                _add_field(file, messages[name], name, member)
    for dependency in file.dependency:
        _add_file(dependency)
    _pool().AddSerializedFile(file.SerializeToString())


def _add_field(file: Any, message: Any, scope: str, member: str) -> None:
    parts = _FIELD.fullmatch(member)
    assert parts is not None, member
    number, name, kind, key, group = parts.groups()
    kind = scope + kind if kind.startswith(".") else kind
    field = message.field.add(name=name, number=int(number))
    field.label = field.LABEL_OPTIONAL if key is None else field.LABEL_REPEATED
    if key:
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        _add_field(file, entry, scope, f"1:key:{key}")
        _add_field(file, entry, scope, f"2:value:{kind}")
        field.type, field.type_name = field.TYPE_MESSAGE, f".{_PACKAGE}.{scope}.{entry.name}"
    elif kind in _WELL_KNOWN:
        field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
        if (path := f"google/protobuf/{_WELL_KNOWN[kind]}.proto") not in file.dependency:
            file.dependency.append(path)
    elif declared := _tables()[0].get(kind):
        field.type = field.TYPE_ENUM if declared.is_enum else field.TYPE_MESSAGE
        field.type_name = f".{_PACKAGE}.{kind}"
        if declared.file not in (file.name, *file.dependency):
            file.dependency.append(declared.file)
    else:
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    if group:
        if group not in [oneof.name for oneof in message.oneof_decl]:
            message.oneof_decl.add(name=group)
        field.oneof_index = [oneof.name for oneof in message.oneof_decl].index(group)


def message_class(name: str) -> Any:
    """The class of a message, such as "GraphDef" or "AttrValue.ListValue"."""
    with _lock:
        _add_file(_tables()[0][name].file)
        return _class_for(f"{_PACKAGE}.{name}")


def files() -> list[str]:
    """The paths of the `.proto` files that the tables describe."""
    return list(_tables()[1])


def file_contents(path: str) -> dict[str, Any]:
    """The names that the `_pb2` module of a file has."""
    from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

    with _lock:
        _add_file(path)
        file = _pool().FindFileByName(path)
        contents = {name: _class_for(x.full_name) for name, x in file.message_types_by_name.items()}
    for name, enum in file.enum_types_by_name.items():
        contents[name] = EnumTypeWrapper(enum)
        contents.update(contents[name].items())
    return {"DESCRIPTOR": file, **contents}


@functools.cache
def _class_for(full_name: str) -> Any:
    from google.protobuf import message_factory

    # A message can be pickled as soon as it can be reached, so all that it reaches are registered.
    pending, seen = [_pool().FindMessageTypeByName(full_name)], {}
    while pending:
        descriptor = pending.pop()
        if descriptor.full_name not in seen:
            seen[descriptor.full_name] = found = message_factory.GetMessageClass(descriptor)
            if descriptor.file.package == _PACKAGE:
                copyreg.pickle(found, _reduce)
            for nested in descriptor.nested_types:
                setattr(found, nested.name, message_factory.GetMessageClass(nested))
            pending += [field.message_type for field in descriptor.fields if field.message_type]
    return seen[full_name]


def _reduce(message: Any) -> tuple[Any, ...]:
    name = message.DESCRIPTOR.full_name.removeprefix(f"{_PACKAGE}.")
    return parse_message, (name, message.SerializeToString())


def parse_message(name: str, data: bytes) -> Any:
    """A message from its bytes. Pickles name this function, so it must not move."""
    return message_class(name).FromString(data)
