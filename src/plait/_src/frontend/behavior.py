"""Switching between the behaviour of TensorFlow 1 and 2, for the whole process."""

from __future__ import annotations

from typing import Any

from plait._src.core import switches
from plait._src.core.context import state
from plait._src.core.graph import get_default_graph

__all__ = [
    "control_flow_v2_enabled",
    "disable_control_flow_v2",
    "disable_eager_execution",
    "disable_resource_variables",
    "disable_tensor_equality",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "enable_control_flow_v2",
    "enable_eager_execution",
    "enable_resource_variables",
    "enable_tensor_equality",
    "enable_v2_behavior",
    "enable_v2_tensorshape",
    "resource_variables_enabled",
]

_control_flow_v2: bool | None = None


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Run ops at once from now on. The arguments concern devices, and change no result."""
    if not switches.eager_execution and (state.graph is not None or get_default_graph().nodes):
        raise ValueError(
            "A graph is in use already, and eager execution can begin only at program startup."
        )
    switches.eager_execution = True


def disable_eager_execution() -> None:
    """Add ops to the default graph from now on."""
    switches.eager_execution = False


def enable_v2_tensorshape() -> None:
    """Make shapes yield ints and `None`."""
    switches.dimension_objects = False


def disable_v2_tensorshape() -> None:
    """Make shapes yield `Dimension` objects."""
    switches.dimension_objects = True


def enable_tensor_equality() -> None:
    """Make `==` compare elements, and tensors unhashable."""
    switches.tensor_equality = True


def disable_tensor_equality() -> None:
    """Make `==` compare identities, and tensors hashable."""
    switches.tensor_equality = False


def enable_resource_variables() -> None:
    """Make version 1's variables handles."""
    switches.resource_variables = True


def disable_resource_variables() -> None:
    """Make version 1's variables references, in graphs."""
    switches.resource_variables = False


def resource_variables_enabled() -> bool:
    """Whether version 1's variables are resource variables by default."""
    return switches.resource_variables


def enable_control_flow_v2() -> None:
    """Only `control_flow_v2_enabled` notices: branches and loops are always functional."""
    global _control_flow_v2
    _control_flow_v2 = True


def disable_control_flow_v2() -> None:
    """Only `control_flow_v2_enabled` notices: branches and loops are always functional."""
    global _control_flow_v2
    _control_flow_v2 = False


def control_flow_v2_enabled() -> bool:
    """Whether branches and loops are version 2's."""
    return switches.tensor_equality if _control_flow_v2 is None else _control_flow_v2


def enable_v2_behavior() -> None:
    """Set every switch to version 2."""
    enable_eager_execution()
    enable_v2_tensorshape()
    enable_tensor_equality()
    enable_resource_variables()
    enable_control_flow_v2()


def disable_v2_behavior() -> None:
    """Set every switch to version 1."""
    disable_eager_execution()
    disable_v2_tensorshape()
    disable_tensor_equality()
    disable_resource_variables()
    disable_control_flow_v2()
