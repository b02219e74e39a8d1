"""`tf.layers.Layer`: a callable that makes its variables, in a variable scope, on first use."""

from __future__ import annotations

import collections
import functools
import inspect
import math
import numbers
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.api.math import cast
from plait._src.api.v1.input_spec import check_inputs
from plait._src.api.v1.named_options import regularizer_function
from plait._src.api.v1.partitioned import PartitionedVariable
from plait._src.api.v1.variable_scopes import VariableScope, get_variable, variable_scope
from plait._src.api.v1.variable_stores import of_graph
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import get_default_session
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.tracking import AutoTrackable, announce
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization
from plait._src.ops.shaping import Shape

# Only a Keras model reads these, to make its input. A layer is built for what it is called on.
_INPUT_HINTS = {"input_shape", "input_dim", "batch_input_shape", "batch_size"}


def _unique_name(base: str) -> str:
    counts = of_graph("layer names", collections.Counter)
    counts[base] += 1
    return f"{base}_{counts[base]}"


def _default_name(kind: type) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z0-9])", "_", kind.__name__).lower()
    # A scope's name cannot start with an underscore.
    return f"private{words}" if words.startswith("_") else words


def _as_tensors(inputs: Any) -> Any:
    leaves = nest.flatten(inputs)
    if leaves and all(isinstance(leaf, numbers.Number) for leaf in leaves):
        return convert_to_tensor(inputs)
    if not any(isinstance(leaf, np.ndarray) for leaf in leaves):
        return inputs
    return nest.map_structure(
        lambda x: convert_to_tensor(x) if isinstance(x, np.ndarray) else x, inputs
    )


@functools.lru_cache(256)
def _takes_scope(call: Callable[..., Any]) -> bool:
    return "scope" in inspect.signature(call).parameters


def _global_variable_count() -> int:
    graph = scopes.outermost_graph()
    return 0 if graph is None else len(graph.get_collection_ref(GraphKeys.GLOBAL_VARIABLES))


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, (list, tuple)) else [values]


class Layer(AutoTrackable):
    """A subclass makes its variables in `build`, with `add_weight`, and computes in `call`."""

    input_spec: Any = None
    stateful = dynamic = _autocast = False
    _starting_weights: Any = None

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        self.activity_regularizer = regularizer_function(kwargs.pop("activity_regularizer", None))
        self.dynamic, self._autocast = kwargs.pop("dynamic", False), kwargs.pop("autocast", False)
        if (weights := kwargs.pop("weights", None)) is not None:
            self._starting_weights = tuple(map(np.array, weights))
        if unknown := sorted(kwargs.keys() - _INPUT_HINTS):
            raise TypeError(f"A layer does not take {', '.join(unknown)}.")
        self.trainable, self.built = trainable, False
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        given = name.name if isinstance(name, VariableScope) else name
        self._base_name = given or _default_name(type(self))
        self._name = given or _unique_name(self._base_name)
        # Subclasses add to these two, as they may in TensorFlow.
        self._trainable_weights: list[Any] = []
        self._non_trainable_weights: list[Any] = []
        self._named_weights: dict[str, Any] = {}
        self._losses: list[Callable[[], Any]] = []
        self._activity: list[Any] = []
        self._updates: list[Any] = []
        self._scope: VariableScope | None = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        lists = ["_named_weights", "_losses", "_activity", "_updates"]
        lists += ["_trainable_weights", "_non_trainable_weights"]
        own = super()._trackable_children().items()
        children = self._named_weights | {name: v for name, v in own if name not in lists}
        # Weights that `call` got from `get_variable` have no name here.
        named = set(map(id, children.values()))
        unnamed = [weight for weight, _ in self._own_weights() if id(weight) not in named]
        return children | {"_weights": unnamed or None}

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> str | None:
        return self._dtype

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"The layer {self._name!r} has no scope until it is first used.")
        return self._scope.name

    @property
    def trainable_weights(self) -> list[Any]:
        return [weight for weight, trains in self._all_weights() if trains]

    @property
    def non_trainable_weights(self) -> list[Any]:
        return [weight for weight, trains in self._all_weights() if not trains]

    @property
    def weights(self) -> list[Any]:
        return self.trainable_weights + self.non_trainable_weights

    # A subclass may override the other names.
    variables = property(lambda layer: layer.weights)
    trainable_variables = property(lambda layer: layer.trainable_weights)
    non_trainable_variables = property(lambda layer: layer.non_trainable_weights)

    @property
    def losses(self) -> list[Any]:
        """The penalties of this layer and of those inside it."""
        found = []
        for layer, _ in self._family():
            found += [compute() for compute in layer._losses] + layer._activity
        return [loss for loss in found if loss is not None]

    @property
    def updates(self) -> list[Any]:
        """The update ops of this layer and of those inside it, unless they are frozen."""
        live = [layer for layer, trains in self._family() if trains or layer.stateful]
        return [update for layer in live for update in layer._updates]

    def count_params(self) -> int:
        """The number of elements of all the weights."""
        if not self.built:
            raise ValueError(f"The layer {self._name!r} has no weights until it is built.")
        return sum(math.prod(weight.shape.as_list()) for weight in self.weights)

    def get_weights(self) -> list[Any]:
        """The values of `weights`. In a graph, the default session reads them."""
        return [w.numpy() if executing_eagerly() else w.eval() for w in self.weights]

    def set_weights(self, weights: Any) -> None:
        """Give each of `weights` a value. In a graph, the default session writes them."""
        self._check_shapes_of(weights)
        for weight, value in zip(self.weights, weights, strict=True):
            (weight.assign if executing_eagerly() else weight.load)(value)

    def _check_shapes_of(self, weights: Any) -> None:
        own, given = [w.shape.as_list() for w in self.weights], [[*np.shape(w)] for w in weights]
        if own != given:
            raise ValueError(f"The layer {self._name!r} has weights of shapes {own}, not {given}.")

    def _set_starting_weights(self) -> None:
        weights, self._starting_weights = self._starting_weights, None
        with scopes.init_scope():
            if executing_eagerly() or get_default_session() is not None:
                return self.set_weights(weights)
        # TensorFlow writes them in a session of Keras's, which the program's own never sees.
        self._check_shapes_of(weights)
        warnings.warn(
            f"There is no default session, so `weights=` does not reach the layer {self._name!r}. "
            "Give it constant initializers, or call `set_weights` once it is initialized.",
            stacklevel=3,
        )

    def _in_own_dtype(self, value: Any) -> Any:
        is_float = isinstance(value, (Tensor, SparseTensor)) and value.dtype.is_floating
        if is_float and self._dtype is not None and dtypes.as_dtype(self._dtype).is_floating:
            return cast(value, self._dtype)
        return value

    def _inner_layers(self) -> Sequence[Any]:
        """As in TensorFlow, a layer that is merely an attribute of another is not inside it."""
        return ()

    def _family(self) -> Iterator[tuple[Layer, bool]]:
        """This layer and each one inside it, once, and whether all that hold it train."""
        pending, seen = [(self, True)], set()
        while pending:
            layer, trains = pending.pop()
            # A cell need not be a layer, nor have called its base's constructor.
            if id(layer) not in seen and hasattr(layer, "_named_weights"):
                seen.add(id(layer))
                trains = trains and layer.trainable
                yield layer, trains
                pending += [(inner, trains) for inner in layer._inner_layers()][::-1]

    def _all_weights(self) -> list[tuple[Any, bool]]:
        """Each variable of this layer and of those inside it, once, and whether it trains."""
        found: dict[int, tuple[Any, bool]] = {}
        for layer, layer_trains in self._family():
            for weight, trains in layer._own_weights():
                found.setdefault(id(weight), (weight, trains and layer_trains))
        return list(found.values())

    def _own_weights(self) -> list[tuple[Any, bool]]:
        frozen = [(weight, False) for weight in self._non_trainable_weights]
        return [(weight, True) for weight in self._trainable_weights] + frozen

    def _note_weight(self, weight: Any, trains: bool) -> None:
        if not any(weight is known for known, _ in self._own_weights()):
            (self._trainable_weights if trains else self._non_trainable_weights).append(weight)

    def _own_scope(self, given: Any = None) -> VariableScope:
        if self._scope is None:
            name = self._base_name if given is None and self._reuse else given
            with variable_scope(name, self._base_name) as self._scope:
                pass
        return self._scope

    def _entered(self) -> variable_scope:
        reuse = self.built or self._reuse
        return variable_scope(self._own_scope(), reuse=reuse, auxiliary_name_scope=False)

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        partitioner: Any = None,
    ) -> Any:
        """A variable in the layer's scope: a new one, or the existing one if the scope reuses."""
        if trainable is None:
            trainable = synchronization is not VariableSynchronization.ON_READ
        known, regularizer = _global_variable_count(), regularizer_function(regularizer)
        with self._entered():
            weight = get_variable(
                name,
                shape,
                dtype or self._dtype or dtypes.float32,
                initializer,
                None,
                trainable and self.trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=constraint,
                synchronization=synchronization,
                aggregation=aggregation,
            )
        self._note_weight(weight, trainable)
        self._named_weights[name] = weight
        announce(self)
        if regularizer is None:
            return weight
        if scopes.outermost_graph() is None:
            self._losses.append(lambda: regularizer(weight))
        elif _global_variable_count() > known:
            # A variable that is shared has its penalty already.
            path = f"{self.scope_name}/{name}/Regularizer".lstrip("/")
            parts = weight if isinstance(weight, PartitionedVariable) else [weight]
            for index, part in enumerate(parts):
                scope = f"{path}_{index}/" if index else f"{path}/"
                with scopes.init_scope(), scopes.entered_name_scope(scope):
                    self.add_loss(regularizer(part))
        return weight

    add_variable = add_weight

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Note penalties: tensors, or functions that give them. A graph also collects them."""
        for loss in _listed(losses):
            if callable(loss) and scopes.outermost_graph() is None:
                self._losses.append(loss)
            elif (value := loss() if callable(loss) else loss) is not None:
                self._activity.append(convert_to_tensor(value))
                if scopes.outermost_graph() is not None:
                    get_default_graph().add_to_collection(
                        GraphKeys.REGULARIZATION_LOSSES, self._activity[-1]
                    )

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Note ops, or functions that make them, for `UPDATE_OPS`. Eager code runs them at once."""
        for update in _listed(updates):
            if self.trainable or self.stateful:
                made = update() if callable(update) else update
                if scopes.outermost_graph() is not None:
                    self._updates.append(getattr(made, "op", made))

    def compute_output_shape(self, input_shape: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape.")

    def build(self, input_shape: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with scopes.inside(scopes.graph_of(nest.flatten(inputs))):
            if self.dynamic and not executing_eagerly():
                raise NotImplementedError(
                    f"The layer {self._name!r} has dynamic=True, so it runs only eagerly."
                )
            given = kwargs.pop("scope", None)
            scope = self._own_scope(given)
            with self._entered(), scopes.entered_name_scope(scope.original_name_scope):
                inputs = _as_tensors(inputs)
                check_inputs(self.input_spec, inputs, self._name)
                if not self.built:
                    self._build_for(inputs)
                if self._starting_weights is not None:
                    self._set_starting_weights()
                if self._autocast:
                    inputs = nest.map_structure(self._in_own_dtype, inputs)
                if scopes.outermost_graph() is None:
                    self._activity = []
                if _takes_scope(type(self).call):
                    kwargs["scope"] = given
                known = len(self._updates)
                outputs = self.call(inputs, *args, **kwargs)
                if self.activity_regularizer is not None:
                    self._penalize(outputs)
                for update in self._updates[known:]:
                    get_default_graph().add_to_collection(GraphKeys.UPDATE_OPS, update)
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Another way to call the layer."""
        return self(inputs, *args, **kwargs)

    def _build_for(self, inputs: Any) -> None:
        typed = [
            x for x in nest.flatten(inputs) if isinstance(getattr(x, "dtype", None), dtypes.DType)
        ]
        if typed and self._dtype is None:
            self._dtype = typed[0].dtype.base_dtype.name
        self.build(nest.map_structure(lambda x: getattr(x, "shape", None), inputs))
        self.built = True

    def _penalize(self, outputs: Any) -> None:
        """Note the activity penalty, which is a mean over the batch."""
        for output in nest.flatten(outputs):
            with scopes.entered_name_scope("ActivityRegularizer"):
                total = self.activity_regularizer(output)
                self.add_loss(total / cast(Shape(output)[0], total.dtype))
