"""`tf.layers.BatchNormalization`, and its function."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation, initializers, nn
from plait._src.api.math import cast, maximum, minimum
from plait._src.api.reductions import reduce_mean
from plait._src.api.transcendental import sqrt
from plait._src.api.v1.input_spec import InputSpec
from plait._src.api.v1.layer import Layer
from plait._src.api.v1.layers import apply_new_layer
from plait._src.api.v1.named_options import initializer_function
from plait._src.api.v1.nn import fused_batch_norm
from plait._src.api.v1.variables import assign, assign_sub
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import scopes
from plait._src.frontend.control_flow import cond

_ZEROS, _ONES = initializers.zeros_initializer(), initializers.ones_initializer()


def _mode(training: Any) -> Any:
    """A Python boolean if the mode is known now, and otherwise a tensor."""
    if not is_tensor_like(training):
        return bool(training)
    training = convert_to_tensor(training)
    known = creation.get_static_value(training)
    return cast(training, dtypes.bool) if known is None else bool(known)


def _by_mode(training: Any, train: Callable[[], Any], infer: Callable[[], Any]) -> Any:
    if isinstance(training, bool):
        return train() if training else infer()
    return cond(training, train, infer)


def _move(variable: Any, target: Any, momentum: Any, training: Any) -> Any:
    """Take a moving average one step toward `target`, unless `training` turns out false."""
    dtype = variable.dtype.base_dtype
    with scopes.entered_name_scope("AssignMovingAvg") as scope:
        rate = cast(convert_to_tensor(1.0 - momentum, dtype_hint=dtype), dtype)
        if training is not True:
            rate *= cast(training, dtype)
        return assign_sub(variable, (variable - target) * rate, name=scope)


class BatchNormalization(Layer):
    """Normalizes by the batch's statistics while `training`, and else by their moving averages.

    In a graph, the averages move only when the ops in `UPDATE_OPS` run.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = _ZEROS,
        gamma_initializer: Any = _ONES,
        moving_mean_initializer: Any = _ZEROS,
        moving_variance_initializer: Any = _ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: Any = 0.99,
        fused: Any = None,
        trainable: bool = True,
        virtual_batch_size: Any = None,
        adjustment: Any = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        self.axis: Any = (
            list(map(operator.index, axis))
            if isinstance(axis, (list, tuple))
            else operator.index(axis)
        )
        self.momentum, self.epsilon, self.center, self.scale = momentum, epsilon, center, scale
        self.beta_initializer = initializer_function(beta_initializer)
        self.gamma_initializer = initializer_function(gamma_initializer)
        self.moving_mean_initializer = initializer_function(moving_mean_initializer)
        self.moving_variance_initializer = initializer_function(moving_variance_initializer)
        self.beta_regularizer, self.gamma_regularizer = beta_regularizer, gamma_regularizer
        self.beta_constraint, self.gamma_constraint = beta_constraint, gamma_constraint
        self.renorm, self.renorm_momentum = renorm, renorm_momentum
        self.renorm_clipping = renorm_clipping or {}
        if renorm and set(self.renorm_clipping) - {"rmin", "rmax", "dmax"}:
            raise ValueError(f"`renorm_clipping` takes rmin, rmax and dmax, not {renorm_clipping}.")
        self.fused = fused is None or fused
        self.virtual_batch_size, self.adjustment = virtual_batch_size, adjustment

    def _checked_axes(self, sizes: Any) -> list[int]:
        if not sizes:
            raise ValueError(f"The layer {self.name!r} needs inputs of a known rank above 0.")
        given = self.axis if isinstance(self.axis, list) else [self.axis]
        axes = [axis + len(sizes) if axis < 0 else axis for axis in given]
        if len(set(axes)) < len(axes) or not all(0 <= axis < len(sizes) for axis in axes):
            raise ValueError(f"{self.axis} is not a set of axes of inputs of rank {len(sizes)}.")
        if any(sizes[axis] is None for axis in axes):
            raise ValueError(
                f"The layer {self.name!r} must know the size of axis {self.axis} of its inputs, "
                f"but their shape is {TensorShape(sizes)}. Use tf.ensure_shape."
            )
        if self.virtual_batch_size is not None and (
            self.virtual_batch_size <= 0 or 0 in axes or self.adjustment is not None
        ):
            raise ValueError(
                "`virtual_batch_size` must be positive, and rules out axis 0 and `adjustment`."
            )
        return axes

    def build(self, input_shape: Any) -> None:
        sizes: Any = as_pattern(input_shape)
        self.axis = self._checked_axes(sizes)
        self.input_spec = InputSpec(ndim=len(sizes), axes={axis: sizes[axis] for axis in self.axis})
        is_plain = not self.renorm and self.virtual_batch_size is None and self.adjustment is None
        has_op = len(sizes) == 4 and self.axis in ([1], [3]) and self.dtype != "float64"
        self.fused = self.fused and is_plain and has_op
        shape = [size if axis in self.axis else 1 for axis, size in enumerate(sizes)]
        if self.virtual_batch_size is not None:
            shape, self.axis = [1, *shape], [axis + 1 for axis in self.axis]
        elif len(self.axis) == 1:
            shape = [sizes[self.axis[0]]]
        # Statistics lose too much in half precision.
        dtype = "float32" if self.dtype in (None, "float16", "bfloat16") else self.dtype

        def learned(name: str) -> Any:
            options = {
                key: getattr(self, f"{name}_{key}")
                for key in ("initializer", "regularizer", "constraint")
            }
            return self.add_weight(name, shape, dtype, **options)

        def statistic(name: str, initializer: Any) -> Any:
            # An average is assigned whole, so the scope must not partition it.
            scope = self._own_scope()
            partitioner = scope.partitioner
            scope.set_partitioner(None)
            try:
                return self.add_weight(name, shape, dtype, initializer, trainable=False)
            finally:
                scope.set_partitioner(partitioner)

        def deviation(shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
            return sqrt(self.moving_variance_initializer(shape, dtype=dtype))

        self.gamma = learned("gamma") if self.scale else None
        self.beta = learned("beta") if self.center else None
        self.moving_mean = statistic("moving_mean", self.moving_mean_initializer)
        self.moving_variance = statistic("moving_variance", self.moving_variance_initializer)
        if self.renorm:
            self.moving_stddev = statistic("moving_stddev", deviation)
            self.renorm_mean = statistic("renorm_mean", self.moving_mean_initializer)
            self.renorm_stddev = statistic("renorm_stddev", deviation)
        self.built = True

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)

    def call(self, inputs: Any, training: Any = False) -> Tensor:  # type: ignore[override]
        inputs, training = convert_to_tensor(inputs), _mode(training)
        if self.fused:
            return self._fused(inputs, training)
        if self.virtual_batch_size is None:
            return self._composed(inputs, training)
        rest = inputs.shape.as_list()[1:]
        groups = arrays.reshape(inputs, [self.virtual_batch_size, -1, *rest])
        return arrays.reshape(self._composed(groups, training), [-1, *rest])

    def _fused(self, inputs: Tensor, training: Any) -> Tensor:
        shape, dtype = self.moving_mean.shape, self.moving_mean.dtype.base_dtype
        gamma = self.gamma if self.scale else creation.ones(shape, dtype)
        beta = self.beta if self.center else creation.zeros(shape, dtype)
        layout = "NCHW" if self.axis == [1] else "NHWC"

        def normalized(mean: Any = None, variance: Any = None) -> Any:
            return fused_batch_norm(
                inputs, gamma, beta, mean, variance, self.epsilon, layout, mean is None
            )

        outputs, mean, variance = _by_mode(
            training, normalized, lambda: normalized(self.moving_mean, self.moving_variance)
        )
        # This variance is the unbiased one, and only fused layers average that.
        self._average(mean, variance, training)
        return outputs

    def _composed(self, inputs: Tensor, training: Any) -> Tensor:
        rank, dtype = len(inputs.shape), self.moving_mean.dtype.base_dtype
        is_grouped, is_vector = (
            self.virtual_batch_size is not None,
            len(self.moving_mean.shape) == 1,
        )
        reduced = [a for a in range(rank) if a not in self.axis and not (is_grouped and a == 1)]

        def aligned(value: Any) -> Any:
            if value is None or not is_vector or self.axis == [rank - 1]:
                return value
            return arrays.reshape(value, [-1 if axis in self.axis else 1 for axis in range(rank)])

        mean, variance = _by_mode(
            training,
            lambda: nn.moments(cast(inputs, dtype), reduced, keepdims=not is_vector),
            lambda: (convert_to_tensor(self.moving_mean), convert_to_tensor(self.moving_variance)),
        )
        scale, offset = aligned(self.gamma), aligned(self.beta)
        if training is not False:
            # Each correction is a factor and a shift, which come before the learned ones.
            corrections = []
            if self.adjustment is not None:
                corrections.append(self.adjustment(arrays.shape(inputs)))
            seen = [reduce_mean(x, 1, keepdims=True) if is_grouped else x for x in (mean, variance)]
            if self.renorm:
                correction, seen = self._renormalized(seen[0], seen[1], training)
                corrections.append([aligned(part) for part in correction])
            for factor, shift in corrections:
                factor, shift = (
                    _while_training(factor, 1, training),
                    _while_training(shift, 0, training),
                )
                if scale is not None:
                    factor, shift = factor * scale, shift * scale
                scale, offset = factor, shift if offset is None else shift + offset
            self._average(seen[0], seen[1], training)
        mean, variance, offset, scale = (
            None if part is None else cast(part, inputs.dtype.base_dtype)
            for part in (aligned(mean), aligned(variance), offset, scale)
        )
        outputs = nn.batch_normalization(inputs, mean, variance, offset, scale, self.epsilon)
        outputs.set_shape(inputs.shape)
        return outputs

    def _renormalized(self, mean: Any, variance: Any, training: Any) -> tuple[list[Any], list[Any]]:
        """The correction from the batch's statistics to the running ones, and the former again.

        The statistics that come back move the running ones, once the correction has read them.
        """
        deviation = sqrt(variance + self.epsilon)
        running = maximum(self.renorm_stddev, self.epsilon**0.5)
        factor, shift = deviation / running, (mean - self.renorm_mean) / running
        with scopes.control_dependencies([factor, shift]):
            moves = [
                _move(variable, target, self.renorm_momentum, training)
                for variable, target in ((self.renorm_mean, mean), (self.renorm_stddev, deviation))
            ]
        if (least := self.renorm_clipping.get("rmin")) is not None:
            factor = maximum(factor, least)
        if (most := self.renorm_clipping.get("rmax")) is not None:
            factor = minimum(factor, most)
        if (furthest := self.renorm_clipping.get("dmax")) is not None:
            shift = minimum(maximum(shift, -furthest), furthest)
        correction = [arrays.stop_gradient(factor), arrays.stop_gradient(shift)]
        with scopes.control_dependencies(moves):
            return correction, [arrays.identity(mean), arrays.identity(variance)]

    def _average(self, mean: Any, variance: Any, training: Any) -> None:
        def move_variance() -> Any:
            if not self.renorm:
                return _move(self.moving_variance, variance, self.momentum, training)
            deviation = _move(
                self.moving_stddev, sqrt(variance + self.epsilon), self.momentum, training
            )
            implied = nn.relu(deviation * deviation - self.epsilon)
            value = _by_mode(training, lambda: implied, lambda: variance)
            return assign(self.moving_variance, value, name="AssignNewValue")

        if training is not False:
            self.add_update(
                [lambda: _move(self.moving_mean, mean, self.momentum, training), move_variance]
            )


def _while_training(value: Any, otherwise: int, training: Any) -> Tensor:
    value = convert_to_tensor(value)
    return _by_mode(training, lambda: value, lambda: creation.zeros_like(value) + otherwise)


def batch_normalization(
    inputs: Any,
    axis: Any = -1,
    momentum: Any = 0.99,
    epsilon: float = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = _ZEROS,
    gamma_initializer: Any = _ONES,
    moving_mean_initializer: Any = _ZEROS,
    moving_variance_initializer: Any = _ONES,
    beta_regularizer: Any = None,
    gamma_regularizer: Any = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: Any = False,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_momentum: Any = 0.99,
    fused: Any = None,
    virtual_batch_size: Any = None,
    adjustment: Any = None,
) -> Tensor:
    """The layer `BatchNormalization`, applied to `inputs`."""
    return apply_new_layer(BatchNormalization, locals(), training=training)
