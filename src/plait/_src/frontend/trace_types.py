"""The protocols by which a value says what kind of argument it is."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any

from plait._src.core.pickling import PickledByAttributes

__all__ = ["TraceType", "TypeSpec"]


class TraceType(abc.ABC):
    """What `__tf_tracing_type__` returns. Values whose types are equal share a trace."""

    @abc.abstractmethod
    def is_subtype_of(self, other: Any) -> bool:
        """Whether a trace for `other` also serves this type."""

    @abc.abstractmethod
    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        """The tightest type that covers this one and `others`, or `None`."""

    @abc.abstractmethod
    def placeholder_value(self, placeholder_context: Any) -> Any:
        """What the Python function receives while it is traced."""

    def to_tensors(self, value: Any) -> list[Any]:
        """The tensors that `value` holds."""
        return []


class TypeSpec(PickledByAttributes):
    """Describes the values of one class, such as the tensors of one dtype that fit a shape."""

    __slots__ = ()

    value_type: Any

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value could fit both this spec and `spec_or_value`."""
        raise NotImplementedError(f"{type(self).__name__} must define is_compatible_with.")

    def _covering(self, other: Any) -> Any:
        """The tightest spec that covers this one and another of its class, or `None`."""
        return self if self == other else None

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        """The tightest spec that covers this one and `others`, or `None`."""
        result = self
        for other in others:
            if type(other) is not type(self) or (result := result._covering(other)) is None:
                return None
        return result

    def most_specific_compatible_type(self, other: Any) -> Any:
        """The tightest spec that covers this one and `other`."""
        result = self.most_specific_common_supertype([other])
        if result is None:
            raise ValueError(f"No type covers both {self!r} and {other!r}.")
        return result

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every value that fits this spec fits `other`."""
        return bool(self.most_specific_common_supertype([other]) == other)
