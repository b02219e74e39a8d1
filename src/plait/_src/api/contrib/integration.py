"""`contrib.integrate`: Runge-Kutta methods for `dy/dt = func(y, t)`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.api import arrays, creation
from plait._src.api.clipping import clip_by_value
from plait._src.api.debugging import Assert
from plait._src.api.math import cast, ceil, is_finite, maximum
from plait._src.api.reductions import reduce_all, reduce_mean
from plait._src.api.transcendental import sqrt
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.control_flow import cond, while_loop
from plait._src.frontend.scopes import control_dependencies, name_scope
from plait._src.frontend.tensor_array import TensorArray

Slope = Callable[[Tensor, Tensor], Any]
Method = Sequence[Sequence[float]]
"""For each point after the first, the weights of the slopes so far. The last is the step's end."""

_FIXED_METHODS: dict[str, Method] = {
    "midpoint": [[1 / 2], [0, 1]],
    "rk4": [[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]],
}
_DORMAND_PRINCE: Method = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
_ERROR = [71 / 86400, 0, -142 / 50085, 71 / 2880, -5751 / 169600, 44 / 1575, -1 / 60]
"""Two thirds of the gap between that pair's two orders, which is the estimate that 1.15 uses."""
_BULGE = [
    -12715105075 / 11282082432,
    0,
    87487479700 / 32700410799,
    -10690763975 / 1880347072,
    701980252875 / 199316789632,
    -1453857185 / 822651844,
    69997945 / 29380423,
]
"""How far the solution inside a step is from the cubic that fits its ends."""


class _Point(NamedTuple):
    time: Tensor
    value: Tensor
    slope: Tensor


class _Progress(NamedTuple):
    """The last step, from `start` to `end`, and a note of each attempt at one."""

    start: _Point
    end: _Point
    bulge: Tensor
    next_length: Tensor
    attempts: Tensor
    targets: TensorArray
    error_ratios: TensorArray


class _Options(NamedTuple):
    first_step: Any = None
    safety: Any = 0.9
    ifactor: Any = 10.0
    dfactor: Any = 0.2
    max_num_steps: Any = 1000


def _times(value: Any, name: str) -> Tensor:
    times = convert_to_tensor(value, dtype_hint=dtypes.float64)
    if not times.dtype.is_floating:
        raise TypeError(f"`{name}` must be of a float dtype, not {times.dtype.name}.")
    return times


def _problem(y0: Any, t: Any) -> tuple[Tensor, Tensor]:
    value, times = convert_to_tensor(y0), _times(t, "t")
    if not (value.dtype.is_floating or value.dtype.is_complex):
        raise TypeError(f"`y0` must be of a float or complex dtype, not {value.dtype.name}.")
    times.shape.assert_has_rank(1)
    with control_dependencies([Assert(reduce_all(times[:-1] < times[1:]), ["`t` must rise."])]):
        return value, arrays.identity(times)


def _change(length: Tensor, weights: Sequence[float], slopes: Sequence[Tensor]) -> Tensor:
    first, *rest = (slope * weight for weight, slope in zip(weights, slopes, strict=True) if weight)
    return cast(length, first.dtype) * sum(rest, first)


def _point(func: Slope, time: Tensor, value: Tensor) -> _Point:
    return _Point(time, value, convert_to_tensor(func(value, time), value.dtype))


def _step(
    func: Slope, method: Method, start: _Point, length: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """The value after one step, and the slopes that led there."""
    slopes = [start.slope]
    for weights in method[:-1]:
        value = start.value + _change(length, weights, slopes)
        slopes.append(_point(func, start.time + length * sum(weights), value).slope)
    return start.value + _change(length, method[-1], slopes), slopes


def _at_each_time(
    advance: Callable[[Any, Tensor], tuple[Any, Tensor]], state: Any, first: Tensor, times: Tensor
) -> tuple[Any, Tensor]:
    """The last state, and `first` stacked with what `advance` gives for each later index."""

    def body(index: Tensor, state: Any, values: TensorArray) -> Any:
        state, value = advance(state, index)
        return index + 1, state, values.write(index, value)

    count = arrays.size(times)
    values = TensorArray(first.dtype, count, element_shape=first.shape).write(0, first)
    _, state, values = while_loop(lambda index, *_: index < count, body, (1, state, values))
    solution = values.stack()
    solution.set_shape(times.shape.concatenate(first.shape))
    return state, solution


def odeint_fixed(
    func: Slope, y0: Any, t: Any, dt: Any = None, method: str = "rk4", name: str | None = None
) -> Tensor:
    """The solution at the times `t`. Each interval is cut into equal steps of at most `dt`."""
    if method not in _FIXED_METHODS:
        raise ValueError(f"`method` must be midpoint or rk4, not {method!r}.")
    with name_scope(name or "odeint_fixed"):
        first, times = _problem(y0, t)
        intervals = times[1:] - times[:-1]
        longest = intervals if dt is None else cast(_times(dt, "dt"), times.dtype)
        if longest.ndim:
            longest.shape.assert_is_compatible_with(intervals.shape)
        with control_dependencies([Assert(reduce_all(longest > 0), ["`dt` must be positive."])]):
            counts = arrays.stop_gradient(ceil(intervals / longest))

        def advance(value: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
            count = counts[index - 1]
            length = intervals[index - 1] / count

            def body(done: Tensor, value: Tensor) -> Any:
                start = _point(func, times[index - 1] + done * length, value)
                return done + 1, _step(func, _FIXED_METHODS[method], start, length)[0]

            state = creation.zeros([], times.dtype), value
            _, value = while_loop(lambda done, _: done < count, body, state)
            return value, value

        return _at_each_time(advance, first, first, times)[1]


def _attempt(func: Slope, last: _Progress, rtol: Any, atol: Any, options: _Options) -> _Progress:
    """Try a step, stay put if its error is too large, and choose the length of the next."""
    start, length = last.end, last.next_length
    checks = [
        Assert(start.time + length > start.time, ["The step has shrunk to nothing:", length]),
        Assert(reduce_all(is_finite(abs(start.value))), ["The solution is no longer finite."]),
    ]
    with control_dependencies(checks):
        value, slopes = _step(func, _DORMAND_PRINCE, start, length)
    end = _point(func, start.time + length, value)
    slopes.append(end.slope)
    error = abs(_change(length, _ERROR, slopes))
    allowed = atol + rtol * maximum(abs(start.value), abs(value))
    # The choice of steps changes the solution only within the tolerance, so it has no gradient.
    ratio = arrays.stop_gradient(sqrt(reduce_mean((error / allowed) ** 2)))
    growth = options.safety / cast(ratio, length.dtype) ** (1 / 5)
    return _Progress(
        start,
        cond(ratio <= 1, lambda: end, lambda: start),
        _change(length, _BULGE, slopes),
        length * clip_by_value(growth, options.dfactor, options.ifactor),
        last.attempts + 1,
        last.targets.write(last.attempts, end.time),
        last.error_ratios.write(last.attempts, ratio),
    )


def _within(step: _Progress, time: Tensor) -> Tensor:
    """The solution at a time inside the last step, to the fourth order."""
    start, end, dtype = step.start, step.end, step.bulge.dtype
    length = end.time - start.time
    done = cast((time - start.time) / length, dtype)
    left, rise, length = 1 - done, end.value - start.value, cast(length, dtype)
    bend = left * (length * start.slope - rise) + done * (rise - length * end.slope)
    return start.value + done * (rise + left * (bend + done * left * step.bulge))


def odeint(
    func: Slope,
    y0: Any,
    t: Any,
    rtol: Any = 1e-6,
    atol: Any = 1e-12,
    method: str | None = None,
    options: dict[str, Any] | None = None,
    full_output: bool = False,
    name: str | None = None,
) -> Any:
    """The solution at the times `t`, by Dormand and Prince's steps, which adapt to the tolerances.

    `options` may have `first_step`, `safety`, `ifactor`, `dfactor` and `max_num_steps`. With
    `full_output`, a dictionary follows that describes the attempted steps.
    """
    if method not in (None, "dopri5"):
        raise ValueError(f"`method` must be dopri5, not {method!r}.")
    if options is not None and method is None:
        raise ValueError("`options` need a `method`.")
    chosen = _Options(**options or {})
    with name_scope(name or "odeint"):
        first, times = _problem(y0, t)
        real = first.dtype.real_dtype
        rtol, atol = convert_to_tensor(rtol, real), convert_to_tensor(atol, real)

        def advance(before: _Progress, index: Tensor) -> tuple[_Progress, Tensor]:
            def body(last: _Progress) -> Any:
                has_room = last.attempts - before.attempts < chosen.max_num_steps
                with control_dependencies([Assert(has_room, ["`max_num_steps` are too few."])]):
                    last = last._replace(next_length=arrays.identity(last.next_length))
                return [_attempt(func, last, rtol, atol, chosen)]

            (after,) = while_loop(lambda last: last.end.time < times[index], body, [before])
            return after, _within(after, times[index])

        origin = _point(func, times[0], first)
        length = 1.0 if chosen.first_step is None else chosen.first_step
        notes = [
            TensorArray(dtype, 0, dynamic_size=True, element_shape=())
            for dtype in (times.dtype, real)
        ]
        counters = convert_to_tensor(length, times.dtype), convert_to_tensor(0)
        state = _Progress(origin, origin, first, *counters, *notes)
        state, solution = _at_each_time(advance, state, first, times)
        if not full_output:
            return solution
        return solution, {
            "num_func_evals": 1 + len(_DORMAND_PRINCE) * state.attempts,
            "integrate_points": state.targets.stack(),
            "error_ratio": state.error_ratios.stack(),
        }
