"""`tf.layers.Layer`: a callable that makes its variables, in a variable scope, on first use."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api.math import cast
from plait._src.api.v1.variable_scopes import VariableScope, get_variable, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.frontend import nest, scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.tracking import AutoTrackable, announce
from plait._src.frontend.variables import VariableAggregation, VariableSynchronization
from plait._src.ops.shaping import Shape


def _unique_name(base: str) -> str:
    with scopes.inside(scopes.outermost_graph()):
        # A key that is not a string is never exported.
        holder = get_default_graph().get_collection_ref(("layer names",))
    if not holder:
        holder.append(collections.Counter())
    holder[0][base] += 1
    return f"{base}_{holder[0][base]}"


class Layer(AutoTrackable):
    """A subclass makes its variables in `build`, with `add_weight`, and computes in `call`."""

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        self.activity_regularizer = kwargs.pop("activity_regularizer", None)
        if kwargs:
            raise TypeError(f"A layer does not take {', '.join(kwargs)}.")
        self.trainable, self.built = trainable, False
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", type(self).__name__)
        given = name.name if isinstance(name, VariableScope) else name
        self._base_name = given or words.lower()
        self._name = given or _unique_name(self._base_name)
        self._weights: list[tuple[Any, bool]] = []
        self._named_weights: dict[str, Any] = {}
        self._losses: list[Callable[[], Any]] = []
        self._activity: list[Any] = []
        self._scope: VariableScope | None = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        lists = "_weights", "_named_weights", "_losses", "_activity"
        own = super()._trackable_children().items()
        children = self._named_weights | {name: v for name, v in own if name not in lists}
        # Weights that `call` got from `get_variable` have no name here.
        named = set(map(id, children.values()))
        return children | {"_weights": [w for w, _ in self._weights if id(w) not in named] or None}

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

    variables = weights
    trainable_variables = trainable_weights
    non_trainable_variables = non_trainable_weights

    @property
    def losses(self) -> list[Any]:
        """The penalties of the layer's regularizers."""
        penalties = [compute() for compute in self._losses]
        return [loss for loss in penalties if loss is not None] + self._activity

    def _inner_layers(self) -> Sequence[Any]:
        return ()

    def _all_weights(self) -> list[tuple[Any, bool]]:
        """Each variable of this layer and of those inside it, once, and whether it trains."""
        found = list(self._weights)
        for layer in self._inner_layers():
            # A cell need not be a layer, nor have called its base's constructor.
            found += layer._all_weights() if hasattr(layer, "_weights") else ()
        return list({id(w): (w, trains and self.trainable) for w, trains in found}.values())

    def _note_weight(self, weight: Any, trains: bool) -> None:
        if not any(weight is known for known, _ in self._weights):
            self._weights.append((weight, trains))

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
        with self._entered():
            weight = get_variable(
                name,
                shape,
                dtype or self._dtype or dtypes.float32,
                initializer,
                regularizer,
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
        if regularizer is not None:
            self._losses.append(lambda: regularizer(weight))
        return weight

    add_variable = add_weight

    def build(self, input_shape: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with scopes.inside(scopes.graph_of(nest.flatten(inputs))):
            scope = self._own_scope(kwargs.pop("scope", None))
            with self._entered(), scopes.entered_name_scope(scope.original_name_scope):
                if not any(map(is_tensor_like, nest.flatten(inputs))):
                    inputs = convert_to_tensor(inputs)
                if not self.built:
                    first = next(filter(is_tensor_like, nest.flatten(inputs)))
                    self._dtype = self._dtype or first.dtype.base_dtype.name
                    self.build(nest.map_structure(lambda x: getattr(x, "shape", None), inputs))
                    self.built = True
                outputs = self.call(inputs, *args, **kwargs)
                if self.activity_regularizer is not None:
                    self._penalize(outputs)
        return outputs

    apply = __call__

    def _penalize(self, outputs: Any) -> None:
        """Note the activity penalty, which is a mean over the batch."""
        if executing_eagerly():
            self._activity = []
        for output in nest.flatten(outputs):
            total = self.activity_regularizer(output)
            loss = total / cast(Shape(output)[0], total.dtype)
            self._activity.append(loss)
            if not executing_eagerly():
                get_default_graph().add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
