"""The names of devices, in parts."""

from __future__ import annotations

from typing import Any

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


def _parse(spec: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for part in filter(None, spec.split("/")):
        key, *values = part.split(":")
        if key in ("job", "replica", "task") and len(values) == 1:
            fields[key] = values[0]
            continue
        if key == "device" and len(values) == 2:
            key, *values = values
        elif key.upper() not in ("CPU", "GPU", "TPU", "CUSTOM", "EPU") or len(values) > 1:
            raise ValueError(f"{part!r} has no meaning in the device name {spec!r}.")
        if "device_type" in fields:
            raise ValueError(f"The device name {spec!r} has two device types.")
        fields["device_type"] = key
        if values and values[0] != "*":
            fields["device_index"] = values[0]
    return fields


class DeviceSpec:
    """A device's name, any part of which may be left open."""

    def __init__(
        self,
        job: Any = None,
        replica: Any = None,
        task: Any = None,
        device_type: Any = None,
        device_index: Any = None,
    ) -> None:
        self.job = None if job is None else str(job)
        self.device_type = device_type.upper() if device_type in ("cpu", "gpu") else device_type
        self.replica, self.task, self.device_index = (
            None if number is None else int(number) for number in (replica, task, device_index)
        )

    @classmethod
    def from_string(cls, spec: str) -> DeviceSpec:
        """The parts of a name such as "/job:worker/task:0/device:CPU:0"."""
        return cls(**_parse(spec or ""))

    def parse_from_string(self, spec: str) -> DeviceSpec:
        """The same as `from_string`."""
        return self.from_string(spec)

    def to_string(self) -> str:
        """The name, with the parts that are given."""
        given = self._given()
        name = "".join(f"/{key}:{given[key]}" for key in _FIELDS[:3] if key in given)
        if self.device_type is None:
            return name
        return f"{name}/device:{self.device_type}:{given.get('device_index', '*')}"

    def _given(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _FIELDS if getattr(self, key) is not None}

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """A copy with these parts changed."""
        return type(self)(**{**self._given(), **kwargs})

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """A copy with the parts that `dev` gives."""
        return self.replace(**dev._given())

    def merge_from(self, dev: DeviceSpec) -> None:
        """Take the parts that `dev` gives, as version 1 can."""
        vars(self).update(dev._given())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())


def label_with_device(node: Any, scopes: tuple[Any, ...]) -> None:
    """Apply device scopes, innermost first. A name fills in what is open; a function decides."""
    for scope in scopes:
        if isinstance(scope, DeviceSpec):
            chosen = scope.make_merged_spec(DeviceSpec.from_string(node.device))
        else:
            chosen = scope(node)
        node.device = chosen.to_string() if isinstance(chosen, DeviceSpec) else chosen or ""
