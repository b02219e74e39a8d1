"""`TF_ApiDefMap`: the names and the documentation from which a binding generates its functions."""

from __future__ import annotations

import re
from typing import Any

from plait._src.capi.entries import entry
from plait._src.capi.handles import Handle
from plait._src.capi.memory import Address, new_buffer, parse, read_buffer, read_bytes
from plait._src.core import errors
from plait._src.formats.schema import message_class

_PARTS = {"in_arg": "input_arg", "out_arg": "output_arg", "attr": "attr"}
"""Each list of an `ApiDef`, and the list of an `OpDef` that it describes."""
# `field: <<END` starts a string that runs up to a line that starts with `END`.
_LONG_STRING = re.compile(rb"^([^:\n]*:) *<<([^\n]+)\n(.*?)\n?^\2", re.DOTALL | re.MULTILINE)


class CApiDefMap(Handle):
    def __init__(self, op_list: Any) -> None:
        self.entries = {definition.name: _plain(definition) for definition in op_list.op}
        self.was_read = False


def _plain(definition: Any) -> Any:
    api = message_class("ApiDef")(
        graph_op_name=definition.name,
        visibility="VISIBLE",
        endpoint=[{"name": definition.name}],
        arg_order=[argument.name for argument in definition.input_arg],
        summary=definition.summary,
        description=definition.description,
    )
    for part, source in _PARTS.items():
        for item in getattr(definition, source):
            new = getattr(api, part).add(name=item.name, rename_to=item.name)
            new.description = item.description
            if part == "attr" and item.HasField("default_value"):
                new.default_value.CopyFrom(item.default_value)
    return api


def _parse_text(text: bytes) -> Any:
    from google.protobuf import text_encoding, text_format

    def quoted(match: re.Match[bytes]) -> bytes:
        return b'%s "%s"' % (match[1], text_encoding.CEscape(match[3], False).encode())

    try:
        return text_format.Parse(_LONG_STRING.sub(quoted, text), message_class("ApiDefs")())
    except text_format.ParseError as error:
        raise ValueError(f"The text is not a valid ApiDefs: {error}") from None


def _misfit(api: Any, problem: str) -> errors.OpError:
    return errors.FailedPreconditionError(None, None, f"The op {api.graph_op_name} {problem}.")


def _override(api: Any, changes: Any) -> None:
    for part in _PARTS:
        items = {item.name: item for item in getattr(api, part)}
        for change in getattr(changes, part):
            if change.name not in items:
                raise _misfit(api, f"has no {part} named {change.name!r}")
            if part == "attr" and change.HasField("default_value"):
                items[change.name].ClearField("default_value")
            items[change.name].MergeFrom(change)
    if changes.arg_order:
        if sorted(changes.arg_order) != sorted(api.arg_order):
            raise _misfit(api, f"has the inputs {api.arg_order}, and not {changes.arg_order}")
        api.arg_order[:] = changes.arg_order
    if changes.endpoint:
        api.ClearField("endpoint")
        api.endpoint.extend(changes.endpoint)
    api.visibility = changes.visibility or api.visibility
    api.summary = changes.summary or api.summary
    before, after = changes.description_prefix, changes.description_suffix
    description = changes.description or api.description
    api.description = (before and before + "\n") + description + (after and "\n" + after)


def _rename_in_texts(api: Any) -> None:
    items = [item for part in _PARTS for item in getattr(api, part)]
    for item in items:
        old, new = f"`{item.name}`", f"`{item.rename_to}`"
        api.summary = api.summary.replace(old, new)
        for described in (api, *items):
            described.description = described.description.replace(old, new)


@entry
def TF_NewApiDefMap(op_list: Address) -> CApiDefMap:
    return CApiDefMap(parse("OpList", read_buffer(op_list))).give()


@entry
def TF_DeleteApiDefMap(apis: CApiDefMap | None) -> None:
    if apis is not None:
        apis.take_back()


@entry
def TF_ApiDefMapPut(apis: CApiDefMap, text: Address, length: int) -> None:
    if apis.was_read:
        message = "TF_ApiDefMapPut cannot follow TF_ApiDefMapGet."
        raise errors.FailedPreconditionError(None, None, message)
    for changes in _parse_text(read_bytes(text, length)).op:
        if changes.graph_op_name in apis.entries:
            _override(apis.entries[changes.graph_op_name], changes)


@entry
def TF_ApiDefMapGet(apis: CApiDefMap, name: Address, length: int) -> Address:
    """As in TensorFlow, an unknown name gives null and no error."""
    if not apis.was_read:
        apis.was_read = True
        for api in apis.entries.values():
            _rename_in_texts(api)
    api = apis.entries.get(read_bytes(name, length).decode(errors="replace"))
    return 0 if api is None else new_buffer(api.SerializeToString())
