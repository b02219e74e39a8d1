"""What the image functions ask of their arguments."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.creation import get_static_value
from plait._src.api.debugging import Assert
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import control_dependencies


def checked(value: Tensor, holds: Any, message: str) -> Tensor:
    """`value`, once `holds` is true: a `ValueError` now if that is known, or else an assertion."""
    known = get_static_value(holds) if is_tensor_like(holds) else holds
    if known is None:
        with control_dependencies([Assert(holds, [message])]):
            return arrays.identity(value)
    if not known:
        raise ValueError(message)
    return value


def size_of(image: Tensor, axis: int) -> Any:
    """The size of an axis: a number if it is known, and otherwise a tensor."""
    known = None if image.shape.rank is None else image.shape[axis]
    known = getattr(known, "value", known)
    return arrays.shape(image)[axis] if known is None else known


def sides(image: Tensor) -> tuple[Any, Any]:
    return size_of(image, -3), size_of(image, -2)


def as_images(value: Any, most: int | None = None) -> Tensor:
    """A tensor that ends in a height, a width and channels, none of them empty."""
    image = convert_to_tensor(value)
    rank = image.shape.rank
    if rank is None:
        return checked(image, arrays.rank(image) >= 3, "An image needs at least 3 axes.")
    if rank < 3 or rank > (most or rank):
        wanted = "at least 3" if most is None else f"3 or {most}"
        raise ValueError(f"Images need {wanted} axes, but the shape is {image.shape}.")
    if 0 in image.shape.as_list()[-3:]:
        raise ValueError(f"An image cannot be empty, but the shape is {image.shape}.")
    return image
