"""The one device, its names, and the lists that hold it."""

from __future__ import annotations

import random
import re

from plait._src.capi.entries import entry
from plait._src.capi.handles import Handle
from plait._src.capi.memory import Address
from plait._src.core.tensor import CPU

_MEMORY_BYTES = 256 << 20
"""What TensorFlow reports for a CPU. It is not a limit there either."""
_PART = re.compile(
    r"(?P<field>job):(?P<job>[a-zA-Z]\w*|\*)"
    r"|(?P<counted>replica|task):(?P<count>\d+|\*)"
    r"|device:(?P<kind>[a-zA-Z]\w*|\*)(?::(?P<index>\d+|\*))?"
    r"|(?P<short>cpu|gpu|CPU|GPU):(?P<short_index>\d+|\*)"
)
_FIELDS = ("job", "replica", "task", "device", "index")


def _fields(name: str) -> dict[str, str]:
    """What a device's name pins down."""
    fields = {}
    before, *parts = name.removesuffix("/").split("/")
    for part in [before, *parts] if before else parts:
        match = None if before else _PART.fullmatch(part)
        if match is None:
            raise ValueError(f"Malformed device specification {name!r}.")
        if match["field"] or match["counted"]:
            fields[match["field"] or match["counted"]] = match["job"] or match["count"]
        else:
            fields["device"] = match["kind"] or match["short"].upper()
            fields["index"] = match["index"] or match["short_index"] or "*"
    return {field: value for field, value in fields.items() if value != "*"}


def canonical_name(name: str) -> str:
    fields = _fields(name)
    text = "".join(f"/{field}:{fields[field]}" for field in _FIELDS[:4] if field in fields)
    return f"{text}:{fields.get('index', '*')}" if "device" in fields else text


def require_cpu(name: str) -> None:
    if not _fields(name).items() <= _fields(CPU).items():
        raise ValueError(f"There is no device {name!r}. The only one is {CPU}.")


def new_incarnation() -> int:
    """A number that tells one session's or context's device from another's."""
    return random.SystemRandom().randrange(1, 1 << 63)


class CDeviceList(Handle):
    def __init__(self, incarnation: int) -> None:
        self.incarnation = incarnation


def _require_index(index: int) -> None:
    if index != 0:
        raise ValueError(f"The index {index} is out of bounds for a list of one device.")


@entry
def TF_DeleteDeviceList(devices: CDeviceList | None) -> None:
    if devices is not None:
        devices.take_back()


@entry
def TF_DeviceListCount(devices: CDeviceList) -> int:
    return 1


@entry
def TF_DeviceListName(devices: CDeviceList, index: int) -> Address:
    _require_index(index)
    return devices.text(CPU)


@entry
def TF_DeviceListType(devices: CDeviceList, index: int) -> Address:
    _require_index(index)
    return devices.text("CPU")


@entry(failure=-1)
def TF_DeviceListMemoryBytes(devices: CDeviceList, index: int) -> int:
    _require_index(index)
    return _MEMORY_BYTES


@entry
def TF_DeviceListIncarnation(devices: CDeviceList, index: int) -> int:
    _require_index(index)
    return devices.incarnation
