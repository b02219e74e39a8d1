"""The one tensor class, which holds either a value or an edge of a graph."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.core import dtypes, errors, object_arrays, seams, switches
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, fact_of_array, with_symbolic_values
from plait._src.core.locations import located, user_location
from plait._src.core.operators import Operators
from plait._src.core.pickling import pickled_as, reduced
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.core.tracebacks import entry_point, hide_frames
from plait._src.shapes.requirements import instantiate, numbers_of
from plait._src.shapes.sizes import Shape, Size

if TYPE_CHECKING:
    from plait._src.core.graph import Graph
    from plait._src.core.node import Node

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
DLPACK_CPU = (1, 0)
"""DLPack's type and number of the device."""


class Tensor(Operators):
    """An array that never changes.

    An eager tensor has `_value`, which nothing may write to while the tensor lives. A graph
    tensor has `_node`, `_index` and `_fact`. Tensors do not hash, so tables are keyed by `id`.
    """

    __slots__ = ("__dict__", "__weakref__", "_fact", "_index", "_node", "_value", "dtype")
    _value: Any
    _node: Node
    _index: int
    _fact: Fact

    def __init__(self, value: Array | None, dtype: DType) -> None:
        self._value = value
        self.dtype = dtype

    @property
    def shape(self) -> TensorShape:
        shape = TensorShape.__new__(TensorShape)
        shape._sizes = numbers_of(self._fact.shape) if self._value is None else self._value.shape
        return shape

    def get_shape(self) -> TensorShape:
        return self.shape

    # Programs that copy pieces of TensorFlow call these three.
    def _rank(self) -> int | None:
        return self.shape.rank

    def _as_tf_output(self) -> Tensor:
        return self

    def _shape_tuple(self) -> tuple[int | None, ...] | None:
        return self.shape._sizes

    def _shape_as_list(self) -> list[int | None] | None:
        return None if self.shape.rank is None else self.shape.as_list()

    @property
    def ndim(self) -> int | None:
        """The rank, or `None` if it is unknown."""
        return self._fact.rank if self._value is None else self._value.ndim

    @entry_point
    def set_shape(self, shape: Any) -> None:
        """Claim a shape. What cannot be proved now is checked when the graph runs."""
        if isinstance(shape, (list, tuple)) and any(isinstance(size, str) for size in shape):
            raise TypeError(
                f"set_shape takes numbers and None. For names, use x = tf.ensure_shape(x, {shape})."
            )
        if not self.shape.is_compatible_with(shape):
            raise ValueError(seams.refused_claim(self, as_pattern(shape)))
        claim = as_pattern(shape)
        if self._value is not None or claim is None:
            return
        old = self._fact
        if old.shape is None:
            new = instantiate(claim)
        else:
            new = tuple(s if c is None else c for s, c in zip(old.shape, claim, strict=True))
        if new != old.shape:
            self._fact = with_symbolic_values(Fact(old.dtype, new, old.value, old.content))
            self._node.claimed_at = user_location()
            self._node.graph.note_claim(self._node)

    @property
    def numpy(self) -> Callable[[], Any]:
        """A method that returns a copy of the value. Graph tensors lack it: programs test that."""
        if self._value is None:
            raise AttributeError(f"{self!r} is part of a graph, so it has no attribute 'numpy'.")
        return self._numpy

    def _numpy(self) -> Any:
        return self._value.copy() if self._value.ndim else self._value[()]

    def _edge(self, attribute: str) -> Node:
        if self._value is not None:
            raise AttributeError(f"Tensor.{attribute} is undefined for an eager tensor.")
        return self._node

    @property
    def op(self) -> Node:
        return self._edge("op")

    @property
    def graph(self) -> Graph:
        return self._edge("graph").graph

    @property
    def name(self) -> str:
        return f"{self._edge('name').name}:{self._index}"

    @property
    def value_index(self) -> int:
        self._edge("value_index")
        return self._index

    @property
    def device(self) -> str:
        return self._node.device if self._value is None else CPU

    @property
    def backing_device(self) -> str:
        return self.device

    def cpu(self) -> Tensor:
        """This tensor, which is on the CPU as all are."""
        return self

    def consumers(self) -> list[Node]:
        nodes = self._edge("consumers").graph.nodes
        return [node for node in nodes if any(tensor is self for tensor in node.inputs)]

    @entry_point
    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        if self._value is not None:
            raise NotImplementedError("An eager tensor has no eval(). Use .numpy().")
        return seams.run_in_session(self, feed_dict, session)

    def _compares_by_identity(self) -> bool:
        if not switches.tensor_equality:
            return True
        return self._value is None and not self._node.graph.building_function

    def _concrete(self, use: str) -> Any:
        if self._value is None:
            message = f"{self!r} has no value until its graph runs, so it cannot be {use}."
            raise errors.OperatorNotAllowedInGraphError(located(message, user_location()))
        return self._value

    def _item(self, use: str) -> Any:
        value = self._concrete(use)
        if value.size != 1:
            raise TypeError(f"A tensor of shape {self.shape} cannot be {use}.")
        return value.item()

    @entry_point
    def __bool__(self) -> bool:
        return bool(self._concrete("used as a Python bool"))

    @entry_point
    def __int__(self) -> int:
        return int(self._item("converted to an int"))

    def __float__(self) -> float:
        try:
            return float(self._value.item())
        except (AttributeError, TypeError, ValueError):
            pass
        try:
            return float(self._item("converted to a float"))
        except Exception as error:
            hide_frames(error)
            raise

    def __complex__(self) -> complex:
        return complex(self._item("converted to a complex number"))

    @entry_point
    def __index__(self) -> int:
        return self._concrete("used as a Python index").__index__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self._value is None:
            if (item := object_arrays.as_item(self, dtype, copy)) is not None:
                return item
            raise NotImplementedError(f"{self!r} is part of a graph and cannot become an array.")
        if copy is False:
            raise ValueError("A tensor cannot become a writable array without a copy.")
        return np.array(self._value, dtype)

    def __buffer__(self, flags: int) -> memoryview:
        """What `memoryview` asks for, from Python 3.12 on. NumPy falls back on `__array__`."""
        if (
            self._value is None
            or self._value.dtype.kind not in "biufc"
            or self.dtype.name == "bfloat16"
        ):
            raise BufferError("Only an eager tensor of NumPy's own numbers has a buffer.")
        return self.__array__().data

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        # Most readers ignore DLPack's read-only flag, so sharing would let them change a tensor.
        if copy is False:
            raise BufferError("A tensor cannot be exported without a copy.")
        return self.__array__().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU

    @entry_point
    def __len__(self) -> int:
        shape = shape_of(self)
        if shape == ():
            raise TypeError("A scalar tensor has no len().")
        if shape is None or not isinstance(shape[0], int):
            raise TypeError(f"The length of {self!r} is not known yet. Use tf.shape(x)[0].")
        return shape[0]

    @entry_point
    def __iter__(self) -> Iterator[Tensor]:
        shape = shape_of(self)
        if shape == ():
            raise TypeError("Cannot iterate over a scalar tensor.")
        if shape is None or not isinstance(shape[0], int):
            self._concrete("iterated over while its length is unknown")
        return (self[index] for index in range(len(self)))

    def __copy__(self) -> Tensor:
        return self if self._value is None else Tensor(self._value, self.dtype)

    def __deepcopy__(self, memo: Any) -> Tensor:
        if self._holds_what_pickles():
            return Tensor(copy.deepcopy(self._value.item(), memo).boxed(), self.dtype)
        return self.__copy__()

    def _holds_what_pickles(self) -> bool:
        is_handle = self.dtype is dtypes.resource and self._value is not None
        return is_handle and getattr(self._value.item(), "pickles", False)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._holds_what_pickles():
            return reduced("handle", self._value.item())
        if self._value is None:
            raise TypeError(
                f"{self!r} cannot be pickled: it is a part of a graph, and has no value. "
                "Send its name or its value, or the tf.function that computes it."
            )
        if self._is_opaque():
            raise TypeError(
                "A dataset, an iterator, a TensorArray, a queue, a summary writer or a variable's "
                f"bare handle cannot be pickled, and {self!r} belongs to one. "
                "Send arrays or variables, or a function that makes it anew."
            )
        return pickled_as("restore_tensor"), (self._value, self.dtype.name)

    def __format__(self, specification: str) -> str:
        if self._value is None or self._is_opaque():
            return format(str(self), specification)
        return format(self._numpy(), specification)

    def _is_opaque(self) -> bool:
        return self.dtype is dtypes.resource or self.dtype is dtypes.variant

    def __str__(self) -> str:
        if self._value is None:
            shape = "" if self.ndim is None else f", shape={self.shape}"
            return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name})'
        text = f"<{self.dtype.name}>" if self._is_opaque() else str(self._numpy())
        text = "\n" + text if "\n" in text else text
        return f"tf.Tensor({text}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        description = f"shape={self.shape}, dtype={self.dtype.name}"
        if self._value is None:
            return f"<tf.Tensor '{self.name}' {description.replace(', dtype', ' dtype')}>"
        if self._is_opaque():
            return f"<tf.Tensor: {description}>"
        text = repr(self._value) if self._value.ndim else repr(self._value.item())
        text = "\n" + text if "\n" in text else text
        return f"<tf.Tensor: {description}, numpy={text}>"


def is_eager(tensor: Tensor) -> bool:
    return tensor._value is not None


def fact_of(tensor: Tensor) -> Fact:
    return tensor._fact if tensor._value is None else fact_of_array(tensor._value, tensor.dtype)


def shape_of(tensor: Tensor) -> Shape:
    """The shape with its symbols. Outside an expansion, a feed may still untie two of them."""
    return tensor._fact.shape if tensor._value is None else tensor._value.shape


def sizes_of(tensor: Tensor) -> tuple[Size, ...]:
    """`shape_of`, where the rank is sure to be known, as it is in an expansion."""
    shape = shape_of(tensor)
    assert shape is not None
    return shape


Tensor.__module__ = switches.class_modules.get("Tensor", Tensor.__module__)
