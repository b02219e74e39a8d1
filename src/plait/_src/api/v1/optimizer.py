"""`tf.train.Optimizer`: what all of version 1's optimizers share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from plait._src.api.math import cast
from plait._src.api.refusals import refuse
from plait._src.api.v1 import slots
from plait._src.api.v1.variables import Variable, assign_add, create_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.dtypes import DType
from plait._src.core.graph import FunctionGraph, Graph, executing_eagerly, get_default_graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import nest, scopes
from plait._src.frontend.gradients import gradients
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.reference_variables import RefVariable
from plait._src.frontend.tape import GradientTape
from plait._src.frontend.tracking import AutoTrackable, announce
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.operands import static_value
from plait._src.ops.shaping import Size
from plait._src.ops.unique import Unique


def _home_of(variable: Any) -> Graph | None:
    """The graph that holds what an optimizer keeps for `variable`, or `None` for eager code."""
    is_in_graph = variable._cell is None and not variable.graph.building_function
    return variable.graph if is_in_graph else scopes.outermost_graph()


def _summed(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """The sum of the rows for each distinct index, and those indices."""
    distinct, places = Unique(indices)
    return UnsortedSegmentSum(values, places, Size(distinct)), distinct


def _as_gradient(gradient: Any) -> Any:
    if isinstance(gradient, IndexedSlices):
        values, indices = map(convert_to_tensor, (gradient.values, gradient.indices))
        return IndexedSlices(values, indices, gradient.dense_shape)
    try:
        return convert_to_tensor(gradient)
    except (TypeError, ValueError):
        raise TypeError(
            f"A gradient must be a tensor, IndexedSlices or None, not {gradient!r}."
        ) from None


def _uniform_value(tensor: Tensor) -> Any:
    """The one value that fills `tensor`, if that is known."""
    if tensor._value is None and tensor.op.type in ("ZerosLike", "OnesLike"):
        return int(tensor.op.type == "OnesLike")
    is_fill = tensor._value is None and tensor.op.type == "Fill"
    value = static_value(tensor.op.inputs[1] if is_fill else tensor)
    if value is None or not value.size or (value.ndim == 0 and not is_fill):
        return None
    return value.flat[0] if (value == value.flat[0]).all() else None


class Optimizer(AutoTrackable):
    """Turns gradients into updates of variables.

    A subclass makes its slots in `_create_slots` and its constants in `_prepare`. It updates one
    variable in `_apply_dense` and `_apply_sparse`, or for a resource variable in their
    `_resource_` twins, and ends the step in `_finish`. By then every slot has the present shape of
    its variable.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("An optimizer needs a name.")
        self._use_locking, self._name = use_locking, name
        # Variables are keyed by the `id` of their handle, which `_trained` keeps alive.
        self._slots: dict[str, dict[int, Any]] = {}
        self._trained: dict[int, Any] = {}
        self._followers: dict[int, list[tuple[Any, slots.Fresh]]] = {}
        self._non_slot_dict: dict[tuple[str, Graph | None], Any] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A copy has its own variables, and so its own identities.
        vars(self).update(state)
        keys = {key: id(variable.handle) for key, variable in self._trained.items()}

        def keyed_anew(table: dict[int, Any]) -> dict[int, Any]:
            return {keys.get(key, key): value for key, value in table.items()}

        vars(self).update(
            _slots={name: keyed_anew(known) for name, known in self._slots.items()},
            _trained=keyed_anew(self._trained),
            _followers=keyed_anew(self._followers),
        )

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """`compute_gradients`, and then `apply_gradients`."""
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        if all(gradient is None for gradient, _ in pairs):
            names = [variable.name for _, variable in pairs]
            raise refuse(f"No gradients provided for any variable: the loss uses none of {names}.")
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """Pairs of gradient and variable. In eager code, `loss` is a function of no arguments.

        Updates always follow all the gradients, so `gate_gradients` changes nothing.
        """
        if callable(loss):
            with GradientTape() as tape:
                tape.watch([] if var_list is None else var_list)
                value = loss()
            sources = nest.flatten(tape.watched_variables() if var_list is None else var_list)
            return list(zip(tape.gradient(value, sources, grad_loss), sources, strict=True))
        if executing_eagerly():
            raise RuntimeError("In eager code, `loss` must be a function that computes the loss.")
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise refuse(f"`gate_gradients` must be a GATE_ constant, not {gate_gradients!r}.")
        self._assert_valid_dtypes([loss] if grad_loss is None else [loss, grad_loss])
        sources = _trainable() if var_list is None else nest.flatten(var_list)
        if not sources:
            raise refuse("No variables to optimize.")
        found = gradients(loss, sources, grad_loss, aggregation_method=aggregation_method)
        pairs = list(zip(found, sources, strict=True))
        self._assert_valid_dtypes([source for gradient, source in pairs if gradient is not None])
        return pairs

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        """Update each variable that has a gradient, and then add one to `global_step`."""
        given = [(gradient, unwrapped(variable)) for gradient, variable in grads_and_vars]
        if not given:
            raise refuse("No variables provided.")
        for gradient, variable in given:
            if gradient is not None and not isinstance(variable, Variable):
                raise NotImplementedError(f"Only a variable can be updated, not {variable!r}.")
        variables = [variable for gradient, variable in given if gradient is not None]
        if not variables:
            names = [variable.name for _, variable in given]
            raise refuse(f"No gradients provided for any variable: {names}.")
        with scopes.inside(scopes.graph_of(variable.handle for variable in variables)):
            found = [_as_gradient(gradient) for gradient, _ in given if gradient is not None]
            for gradient, variable in zip(found, variables, strict=True):
                if isinstance(gradient, IndexedSlices) and variable.constraint is not None:
                    raise RuntimeError(
                        f"{variable.name} has a constraint, so its gradient cannot be sparse."
                    )
            with scopes.init_scope():
                self._create_slots(variables)
            with scopes.entered_name_scope(name or self._name) as scope:
                step = self._step(found, variables, global_step, scope)
            if not executing_eagerly():
                steps = get_default_graph().get_collection_ref(GraphKeys.TRAIN_OP)
                steps += [] if step in steps else [step]
        return step

    def _step(self, found: list[Any], variables: list[Any], global_step: Any, scope: str) -> Any:
        self._prepare()
        # Slots are resized first, so that no branch stands between two updates.
        resizes = [self._resize_slots(variable) for variable in variables]
        updates = []
        for gradient, variable, resized in zip(found, variables, resizes, strict=True):
            with (
                scopes.entered_name_scope(f"update_{variable._storage.name}"),
                scopes.control_dependencies(resized),
            ):
                updates.append(self._update(gradient, variable))
        if global_step is None:
            step = self._finish(updates, scope)
        else:
            with scopes.control_dependencies([self._finish(updates, "update")]):
                step = assign_add(global_step, 1, name=scope)
        if executing_eagerly():
            return None
        return step.op if isinstance(step, (Tensor, Variable)) else step

    def _resize_slots(self, variable: Any) -> list[Any]:
        if not slots.has_open_shape(variable):
            return []
        resizes = []
        for slot, fresh in self._followers.get(id(variable.handle), ()):
            if variable._storage.declared is None and slot._storage.declared is not None:
                slot._storage.reopen()
            resizes.append(slots.follow(slot, variable, fresh))
        return resizes

    def _update(self, gradient: Any, variable: Any) -> Any:
        variable._note_use()
        is_reference = isinstance(variable, RefVariable)
        if not isinstance(gradient, IndexedSlices):
            apply = self._apply_dense if is_reference else self._resource_apply_dense
            update = apply(gradient, variable)
        elif is_reference:
            update = self._apply_sparse_duplicate_indices(gradient, variable)
        else:
            update = self._resource_apply_sparse_duplicate_indices(
                gradient.values, variable, gradient.indices
            )
        if variable.constraint is None:
            return update
        with scopes.control_dependencies([update]):
            return variable.assign(variable.constraint(variable))

    def get_slot(self, var: Any, name: str) -> Any:
        """The slot of this name for `var`, or `None`."""
        return self._slots.get(name, {}).get(id(var.handle))

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Any]:
        """The optimizer's own variables that belong to the default graph, by name."""
        own = [slot for by_variable in self._slots.values() for slot in by_variable.values()]
        graph = scopes.outermost_graph()
        here = [v for v in (*self._non_slot_variables(), *own) if _home_of(v) is graph]
        return sorted(here, key=lambda variable: variable.name)

    def _create_slots(self, var_list: list[Any]) -> None:
        """Make the slots that these variables lack."""

    def _prepare(self) -> None:
        """Make the tensors that all the updates of one step share."""

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._update_with(var, grad)

    def _resource_apply_dense(self, grad: Any, handle: Any) -> Any:
        return self._update_with(handle, grad)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        """Apply `IndexedSlices` in which no index repeats."""
        return self._update_with(var, grad.values, grad.indices)

    def _resource_apply_sparse(self, grad: Any, handle: Any, indices: Any) -> Any:
        """Apply the rows `grad` at `indices`, of which none repeats."""
        return self._update_with(handle, grad, indices)

    def _update_with(self, var: Any, *gradient: Tensor) -> Any:
        """All four updates in one: of a dense gradient, or a sparse one's values and indices."""
        kind = "" if isinstance(var, RefVariable) else "_resource"
        form = "dense" if len(gradient) == 1 else "sparse"
        raise NotImplementedError(f"{type(self).__name__} lacks {kind}_apply_{form}.")

    def _tensor(self, hyperparameter: Any, name: str) -> Tensor:
        return convert_to_tensor(self._call_if_callable(hyperparameter), name=name)

    def _run(
        self,
        name: str,
        var: Any,
        slot_names: list[str],
        before: list[Any],
        gradient: tuple[Tensor, ...],
        after: tuple[Any, ...] = (),
        global_step: Tensor | None = None,
        **options: Any,
    ) -> Any:
        """Apply the right form of an op, whose hyperparameters stand around the gradient."""
        is_reference, dtype = isinstance(var, RefVariable), var.dtype.base_dtype
        form = ("" if is_reference else "Resource") + ("Sparse" if len(gradient) > 1 else "")
        update = OPS[form + name](
            var.handle,
            *[self.get_slot(var, slot_name).handle for slot_name in slot_names],
            *[cast(value, dtype) for value in before],
            *gradient,
            *[cast(value, dtype) for value in after],
            *([] if global_step is None else [global_step]),
            use_locking=self._use_locking,
            **options,
        )
        return update.op if is_reference else update

    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        values, indices = _summed(grad.values, grad.indices)
        return self._apply_sparse(IndexedSlices(values, indices, grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        values, indices = _summed(grad, indices)
        return self._resource_apply_sparse(values, handle, indices)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        """The op that completes a step."""
        return scopes.group(*update_ops, name=name_scope)

    def _slot_dict(self, slot_name: str) -> dict[int, Any]:
        return self._slots.setdefault(slot_name, {})

    def _add_slot(
        self, var: Any, slot_name: str, op_name: str, value: Any, fresh: slots.Fresh | None
    ) -> Any:
        """The slot, made from `value` if it is new. With `fresh` it follows the shape of `var`."""
        key, known = id(var.handle), self._slot_dict(slot_name)
        if key not in known:
            self._trained[key] = var
            known[key] = slots.create_slot(var, value, op_name, follows=fresh is not None)
            if fresh is not None:
                self._followers.setdefault(key, []).append((known[key], fresh))
            announce(self)
        return known[key]

    def _fresh_slot(self, var: Any, fresh: slots.Fresh, slot_name: str, op_name: str) -> Any:
        return self._add_slot(
            var, slot_name, op_name, lambda: fresh(slots.starting_shape(var)), fresh
        )

    def _filled_slot(self, var: Any, value: float, slot_name: str, op_name: str) -> Any:
        fresh = slots.filled_with(value, var.dtype.base_dtype)
        return self._fresh_slot(var, fresh, slot_name, op_name)

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Any:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _get_or_make_slot(self, var: Any, val: Any, slot_name: str, op_name: str) -> Any:
        """A slot that starts as `val`. It follows an open shape if one value fills `val`."""
        if (slot := self.get_slot(var, slot_name)) is not None:
            return slot
        val, fresh = convert_to_tensor(val), None
        if slots.has_open_shape(var) and var.shape.is_compatible_with(val.shape):
            value = _uniform_value(val)
            fresh = None if value is None else slots.filled_with(value, val.dtype.base_dtype)
        return self._add_slot(var, slot_name, op_name, val, fresh)

    def _get_or_make_slot_with_initializer(
        self, var: Any, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Any:
        """A slot that `initializer` starts. It follows `var` if `shape` is that of `var`."""
        if not callable(initializer):
            return self._get_or_make_slot(var, initializer, slot_name, op_name)
        fresh, shape = slots.initialized_by(initializer, dtype), TensorShape(shape)
        # A constant initializer needs sizes that are numbers, and only a scalar fits all sizes.
        constant: Any = getattr(initializer, "value", None)
        if as_pattern(shape) == as_pattern(var.shape) and np.ndim(constant) == 0:
            follower = fresh if constant is None else slots.filled_with(constant, dtype)
            return self._fresh_slot(var, follower, slot_name, op_name)
        return self._add_slot(var, slot_name, op_name, lambda: fresh(shape.as_list()), None)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Any:
        """A variable that the optimizer has once in each graph."""
        key = name, _home_of(colocate_with)
        if key not in self._non_slot_dict:
            use_resource = not isinstance(colocate_with, RefVariable)
            with scopes.init_scope(), scopes.inside(key[1]):
                self._non_slot_dict[key] = create_variable(
                    initial_value, name=name, trainable=False, use_resource=use_resource
                )
            announce(self)
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        while isinstance(graph, FunctionGraph):
            graph = graph.outer
        return self._non_slot_dict.get((name, graph))

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        graph, own = scopes.outermost_graph(), super()._trackable_children().items()
        tables = "_slots", "_trained", "_followers", "_non_slot_dict"
        shared = {name: v for (name, home), v in self._non_slot_dict.items() if home is graph}
        return {name: v for name, v in own if name not in tables} | dict(sorted(shared.items()))

    def _tracked_slots(self) -> list[tuple[str, Any, Any]]:
        """The name, the trained variable and the slot, for each slot."""
        return [
            (name, self._trained[key], slot)
            for name, by_variable in self._slots.items()
            for key, slot in by_variable.items()
            if key in self._trained
        ]

    def _non_slot_variables(self) -> list[Any]:
        return list(self._non_slot_dict.values())

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _valid_dtypes(self) -> set[DType]:
        return {dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64}

    def _assert_valid_dtypes(self, tensors: Iterable[Any]) -> None:
        valid = self._valid_dtypes()
        for tensor in tensors:
            if (dtype := tensor.dtype.base_dtype) not in valid:
                names = ", ".join(sorted(each.name for each in valid))
                raise refuse(f"Invalid type {dtype.name} for {tensor.name}: expected {names}.")


def _trainable() -> list[Any]:
    graph = get_default_graph()
    found = graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
    found += graph.get_collection(GraphKeys.TRAINABLE_RESOURCE_VARIABLES)
    if isinstance(graph, FunctionGraph):
        found += [variable for variable in graph.variables if variable.trainable]
    return list({id(variable): variable for variable in found}.values())
