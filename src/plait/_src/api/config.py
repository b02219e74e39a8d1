"""`tf.config`, for a machine with one CPU. Logical devices are labels for it."""

from __future__ import annotations

import dataclasses
import types
from typing import Any, NamedTuple

from plait._src.core.device_specs import DeviceSpec
from plait._src.core.graph import executing_eagerly


class PhysicalDevice(NamedTuple):
    """A piece of hardware."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that ops can be labelled with."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """One of the logical devices that a physical one is divided into."""

    memory_limit: int | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")


@dataclasses.dataclass
class _Settings:
    is_visible: bool = True
    parts: list[LogicalDeviceConfiguration] | None = None
    soft_placement: bool = True
    log_placement: bool = False
    device_policy: str = "silent"
    is_synchronous: bool = True
    intra_op_threads: int = 0
    inter_op_threads: int = 0
    tensor_float_32: bool = True
    is_deterministic: bool = False
    jit: str = ""
    optimizer_options: dict[str, Any] = dataclasses.field(default_factory=dict)


_settings = _Settings()


def _require_cpu(device: Any) -> None:
    if device != _CPU:
        raise ValueError(f"{device!r} is not one of the physical devices.")


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The CPU, unless another type is asked for."""
    return [_CPU] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The CPU, or the parts that it was divided into, unless another type is asked for."""
    count = len(_settings.parts or [None]) * len(list_physical_devices(device_type))
    return [LogicalDevice(f"/device:CPU:{index}", "CPU") for index in range(count)]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that have not been hidden."""
    return list_physical_devices(device_type) if _settings.is_visible else []


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Hide the devices of `device_type` that are not among `devices`. Ops still run on the CPU."""
    devices = devices if isinstance(devices, list) else [devices]
    for device in devices:
        _require_cpu(device)
        if device_type not in (None, "CPU"):
            raise ValueError(f"{device!r} is not a device of type {device_type}.")
    if device_type in (None, "CPU"):
        _settings.is_visible = bool(devices)


def get_logical_device_configuration(device: PhysicalDevice) -> Any:
    """The parts that `device` was divided into, or `None`."""
    _require_cpu(device)
    return _settings.parts


def set_logical_device_configuration(device: PhysicalDevice, logical_devices: Any) -> None:
    """Divide the CPU into logical devices."""
    _require_cpu(device)
    if any(option is not None for part in logical_devices for option in part):
        raise ValueError("A logical CPU takes no memory limit, priority or ordinal.")
    _settings.parts = list(logical_devices)


def get_memory_growth(device: PhysicalDevice) -> None:
    """`None`: only a GPU has this setting."""
    _require_cpu(device)


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """An error for the CPU, as in TensorFlow: only a GPU has this setting."""
    _require_cpu(device)
    raise ValueError("Memory growth can be set only on a GPU.")


def get_device_details(device: PhysicalDevice) -> dict[str, Any]:
    """What is known of `device`, which for the CPU is nothing."""
    _require_cpu(device)
    return {}


def get_soft_device_placement() -> bool:
    """What `set_soft_device_placement` set."""
    return _settings.soft_placement


def set_soft_device_placement(enabled: bool) -> None:
    """Note the choice. Ops labelled with a missing device run on the CPU either way."""
    _settings.soft_placement = enabled


def get_log_device_placement() -> bool:
    """What `set_log_device_placement` set."""
    return _settings.log_placement


def set_log_device_placement(enabled: bool) -> None:
    """Note the choice. Nothing is logged, as every op runs on the CPU."""
    _settings.log_placement = enabled


def get_device_policy() -> str:
    """What `set_device_policy` set."""
    return _settings.device_policy


def set_device_policy(device_policy: str | None) -> None:
    """Note what to do when a tensor is on another device than its op, which never happens."""
    if device_policy not in (None, "silent", "silent_for_int32", "warn", "explicit"):
        raise ValueError(f"{device_policy!r} is not a device policy.")
    _settings.device_policy = device_policy or "silent"


def get_synchronous_execution() -> bool:
    """What `set_synchronous_execution` set."""
    return _settings.is_synchronous


def set_synchronous_execution(enable: bool | None) -> None:
    """Note the choice. An op has finished when it returns either way."""
    _settings.is_synchronous = enable is None or bool(enable)


def get_memory_info(device: str) -> dict[str, int]:
    """An error for the CPU, as in TensorFlow: only accelerators count their memory."""
    raise ValueError(f"There are no memory statistics for {device!r}.")


def get_memory_usage(device: str) -> int:
    """The bytes in use, from `get_memory_info`."""
    return get_memory_info(device)["current"]


def enable_op_determinism() -> None:
    """Note the choice: with the same seeds and settings, a run repeats its results anyway."""
    _settings.is_deterministic = True


def is_op_determinism_enabled() -> bool:
    """Whether `enable_op_determinism` was called."""
    return _settings.is_deterministic


def get_intra_op_parallelism_threads() -> int:
    """The number of threads that was asked for within an op, or 0."""
    return _settings.intra_op_threads


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Note the choice. It is `PLAIT_THREADS` that sizes the pool of threads."""
    _settings.intra_op_threads = num_threads


def get_inter_op_parallelism_threads() -> int:
    """The number of ops that may run at once, or 0."""
    return _settings.inter_op_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Note the limit, which is always met: a graph runs one op at a time."""
    _settings.inter_op_threads = num_threads


def tensor_float_32_execution_enabled() -> bool:
    """Whether a GPU would be allowed to multiply at lower precision."""
    return _settings.tensor_float_32


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Note the choice, which concerns only GPUs."""
    _settings.tensor_float_32 = enabled


def get_jit() -> str:
    """What `set_jit` set: "autoclustering", or nothing."""
    return _settings.jit


def set_jit(enabled: bool | str) -> None:
    """Note the choice. Graphs are compiled either way."""
    _settings.jit = "autoclustering" if enabled in (True, "autoclustering") else ""


def get_experimental_options() -> dict[str, Any]:
    """What `set_experimental_options` set, and the two options that have defaults."""
    defaults = {"disable_model_pruning": False, "disable_meta_optimizer": False}
    return defaults | _settings.optimizer_options


def set_experimental_options(options: dict[str, Any]) -> None:
    """Note options for TensorFlow's graph optimizer, which change no result."""
    if options.get("auto_mixed_precision_onednn_bfloat16") or options.get(
        "auto_mixed_precision_mkl"
    ):
        raise NotImplementedError("Automatic mixed precision is not supported.")
    _settings.optimizer_options.update(options)


def context() -> Any:
    """What libraries ask of TensorFlow's private eager context: the mode, and the device."""
    return types.SimpleNamespace(
        executing_eagerly=executing_eagerly,
        device_spec=DeviceSpec(),
        # No kernel holds on to a model, so Keras's `clear_session` has none to drop.
        clear_kernel_cache=lambda: None,
    )
