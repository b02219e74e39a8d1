"""Registered ops as `OpDef`s."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from plait._src.core import errors
from plait._src.core.dtypes import ANY, DType
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import Port
from plait._src.formats.attributes import field_for, write_attribute
from plait._src.formats.schema import message_class
from plait._src.formats.tensorflow_ops import is_tensorflow_op
from plait._src.frontend import op_spellings
from plait._src.frontend.attributes import COUNT_NAMES, TYPE_NAMES

_KINDS = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def op_names() -> list[str]:
    """The ops that have an `op_def`."""
    return sorted(name for name, op in OPS.items() if not op.internal)


@functools.cache
def op_def(name: str) -> Any:
    """The definition of a registered op, in TensorFlow's terms. Callers must not change it."""
    op = OPS.get(name)
    if op is None or op.internal:
        owner = "plait has no op" if is_tensorflow_op(name) else "There is no op"
        raise errors.NotFoundError(None, None, f"{owner} {name!r}.")
    if name in op_spellings.WITH_FUNCTIONS:
        return _parsed(op_spellings.WITH_FUNCTIONS[name])
    definition = message_class("OpDef")(name=name)
    # To TensorFlow, the state lies in a variable and not in its updates, and a feed is no state.
    is_update = op.reference and op.signature.inputs
    definition.is_stateful = op.stateful and not is_update and not name.startswith("Placeholder")
    for flag, names in op_spellings.FLAGS.items():
        setattr(definition, flag, name in names)
    _add_declared_attributes(definition, op)
    for index, port in enumerate(op.signature.inputs):
        _add_input(definition, op, port, index < op.reference)
    for port, output in zip(op.signature.outputs, op_spellings.output_names(op), strict=True):
        _add_output(definition, op, port, output)
    return definition


def _parsed(text: str) -> Any:
    from google.protobuf import text_format

    return text_format.Parse(text, message_class("OpDef")())


def _add_declared_attributes(definition: Any, op: Op) -> None:
    for name, declared in op.signature.attributes.items():
        field, is_list = field_for(declared.kind)
        if field is None:
            continue  # It belongs to the running process, and no file can hold it.
        kind = _KINDS.get(field, field)
        attribute = definition.attr.add(name=name, type=f"list({kind})" if is_list else kind)
        default = op.signature.defaults.get(name)
        if name in op.signature.defaults and (default is not None or field == "shape"):
            write_attribute(attribute.default_value, declared.kind, default)


def _attribute(definition: Any, name: str, kind: str) -> Any:
    found = next((attribute for attribute in definition.attr if attribute.name == name), None)
    return definition.attr.add(name=name, type=kind) if found is None else found


def _type_attribute(definition: Any, name: str, allowed: Iterable[DType]) -> str:
    attribute = _attribute(definition, name, "type")
    if default := op_spellings.default_type(definition.name, name):
        attribute.default_value.type = default.as_datatype_enum
    if allowed != ANY:
        attribute.allowed_values.list.type[:] = sorted(dtype.as_datatype_enum for dtype in allowed)
    return name


def _count_attribute(definition: Any, name: str) -> str:
    attribute = _attribute(definition, name, "int")
    attribute.has_minimum, attribute.minimum = True, op_spellings.FEWEST.get(definition.name, 1)
    return name


def _add_input(definition: Any, op: Op, port: Port, is_reference: bool) -> None:
    argument = definition.input_arg.add(name=op_spellings.input_name(op, port), is_ref=is_reference)
    variable = TYPE_NAMES.get(op.name, {}).get(port.name, port.variable)
    if port.is_list and not (port.variable or port.fixed):
        argument.type_list_attr = _attribute(definition, variable or "Tin", "list(type)").name
        return
    if variable:
        allowed = {port.fixed} if port.fixed else op.signature.allowed.get(port.variable or "", ANY)
        argument.type_attr = _type_attribute(definition, variable, allowed)
    elif port.fixed:
        argument.type = port.fixed.as_datatype_enum
    if port.is_list:
        name = COUNT_NAMES.get(op.name, {}).get(port.name, "N")
        argument.number_attr = _count_attribute(definition, name)


def _add_output(definition: Any, op: Op, port: Port, name: str) -> None:
    argument = definition.output_arg.add(name=name, is_ref=op.gives_reference)
    if isinstance(op.count_attribute, tuple):
        source = op.count_attribute[len(definition.output_arg) - 1]
        kind = op.signature.attributes[source].kind
        if port.fixed:
            argument.type = port.fixed.as_datatype_enum
            counts = {item.name: item.number_attr for item in definition.input_arg}
            keys = source.removesuffix("types") + "keys"
            argument.number_attr = source if kind == "int" else counts[keys]
        elif port.variable:
            argument.type_attr, argument.number_attr = port.variable, source
        else:
            defaults = next(filter(None, (x.type_list_attr for x in definition.input_arg)), "")
            argument.type_list_attr = source if kind == "Sequence[DType]" else defaults
        return
    variable = port.variable or op.dtype_attribute
    if port.variable and all(item.name != port.variable for item in definition.attr):
        # TensorFlow has another name for this type variable.
        variable = definition.input_arg[0].type_attr
    if port.fixed:
        argument.type = port.fixed.as_datatype_enum
    elif variable is None and f"T{name}" in op.signature.attributes:
        argument.type_attr = f"T{name}"
    elif variable is None:
        lists = (item.type_list_attr for item in definition.input_arg)
        argument.type_list_attr = next(filter(None, lists), "")
    elif _attribute(definition, variable, "type").type == "list(type)":
        argument.type_list_attr = variable
    else:
        argument.type_attr = variable
    if port.is_list and not argument.type_list_attr:
        argument.number_attr = _count_attribute(definition, op.count_attribute or "N")
