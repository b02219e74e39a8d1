"""`tf.data.Options`. They tune or distribute a pipeline, and change no element on one CPU."""

from __future__ import annotations

import copy
import enum
from typing import Any, ClassVar


class AutoShardPolicy(enum.IntEnum):
    """How a dataset is divided among workers."""

    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2
    HINT = 3


class ExternalStatePolicy(enum.Enum):
    """What to do about state outside a pipeline when it is serialized, as plait's never are."""

    WARN = 0
    IGNORE = 1
    FAIL = 2


class _Group:
    """Named settings, each `None` until it is set."""

    _settings: ClassVar[dict[str, type]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _aliases: ClassVar[dict[str, str]] = {}

    def __init__(self) -> None:
        for name, kind in self._settings.items():
            vars(self)[name] = kind() if issubclass(kind, _Group) else self._defaults.get(name)

    def __getattr__(self, name: str) -> Any:
        if name not in self._aliases:
            raise AttributeError(f"{type(self).__name__} has no option {name!r}.")
        return vars(self)[self._aliases[name]]

    def __setattr__(self, name: str, value: Any) -> None:
        name = self._aliases.get(name, name)
        if name not in self._settings:
            raise AttributeError(f"{type(self).__name__} has no option {name!r}.")
        if not isinstance(value, kind := self._settings[name]):
            raise TypeError(f"The option `{name}` must be a {kind.__name__}, not {value!r}.")
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def _update(self, other: _Group) -> None:
        for name, value in vars(other).items():
            if isinstance(value, _Group):
                vars(self)[name]._update(value)
            elif value is not self._defaults.get(name):
                vars(self)[name] = value


class AutotuneOptions(_Group):
    """Limits on automatic tuning."""

    _settings: ClassVar = {"enabled": bool, "autotune_algorithm": object} | dict.fromkeys(
        ("cpu_budget", "ram_budget", "initial_parallelism", "min_parallelism"), int
    )


class DistributeOptions(_Group):
    """How a dataset is distributed."""

    _settings: ClassVar = {"auto_shard_policy": AutoShardPolicy, "num_devices": int}
    _defaults: ClassVar = {"auto_shard_policy": AutoShardPolicy.AUTO}


class OptimizationOptions(_Group):
    """Which rewrites of a pipeline are allowed."""

    _settings: ClassVar = dict.fromkeys(
        (
            *("apply_default_optimizations", "filter_fusion", "filter_parallelization"),
            *("inject_prefetch", "map_and_batch_fusion", "map_and_filter_fusion", "map_fusion"),
            *("map_parallelization", "noop_elimination", "parallel_batch"),
            *("seq_interleave_prefetch", "shuffle_and_repeat_fusion"),
        ),
        bool,
    )


class ThreadingOptions(_Group):
    """Limits on threads."""

    _settings: ClassVar = {"max_intra_op_parallelism": int, "private_threadpool_size": int}


class Options(_Group):
    """Settings for `Dataset.with_options`."""

    _settings: ClassVar = {
        "autotune": AutotuneOptions,
        "dataset_name": str,
        "deterministic": bool,
        "experimental_distribute": DistributeOptions,
        "experimental_external_state_policy": object,
        "experimental_optimization": OptimizationOptions,
        "experimental_slack": bool,
        "experimental_symbolic_checkpoint": bool,
        "experimental_warm_start": bool,
        "threading": ThreadingOptions,
    }
    _aliases: ClassVar = {
        "experimental_deterministic": "deterministic",
        "experimental_threading": "threading",
    }

    def merge(self, options: Options) -> Options:
        """A copy of these options, with whatever `options` sets."""
        if not isinstance(options, Options):
            raise TypeError(f"Expected tf.data.Options, but got {options!r}.")
        merged = copy.deepcopy(self)
        merged._update(options)
        return merged
