"""Every function of EagerPy, on tensors and on NumPy's arrays."""

import operator

import eagerpy as ep
import numpy as np
import tensorflow as tf
from comparing import functions_of, numbers, report

X, Y, LABELS = numbers(3, 4), numbers(4, 3).T, np.int64([2, 0, 3])


def moments(draws):
    return [abs(draws.mean() - 2) < 0.2, abs((draws - 2).square().mean() - 1 / 3) < 0.1]


def with_operator(apply):
    return lambda x, y, i: [apply(x, y), apply(x, 0.3), apply(0.3, x)]


def with_gradient(differentiate):
    """NumPy has no gradients, so there they are written out."""

    def case(x, y, i):
        if isinstance(x, ep.NumPyTensor):
            return (x * x * y).sum(), 2 * x * y
        return differentiate(lambda x: (x * x * y).sum(), x)

    return case


UNARY = """abs arctanh exp log log2 log10 log1p sign sqrt square tanh softmax log_softmax isnan
    isinf ones_like zeros_like transpose flatten flip cumsum sort argsort sum prod mean min max"""
ALONG = "sum prod mean min max argmin argmax sort argsort cumsum flip softmax expand_dims"
OPERATORS = "add sub mul truediv floordiv lt le gt ge eq ne"

CASES = {
    **{name: lambda x, y, i, name=name: getattr(ep, name)(x) for name in UNARY.split()},
    **{f"{n} axis": lambda x, y, i, n=n: getattr(ep, n)(x, axis=0) for n in ALONG.split()},
    **{name: with_operator(getattr(operator, name)) for name in OPERATORS.split()},
    **{
        name: lambda x, y, i, name=name: getattr(ep.norms, name)(x, axis=-1, keepdims=True)
        for name in ("l0", "l1", "l2", "linf")
    },
    "lp": lambda x, y, i: ep.norms.lp(x, 3),
    "pow": lambda x, y, i: [ep.pow(x, y), x**2, -x],
    "mod": lambda x, y, i: [x % y, -x % 0.3],
    "minimum maximum clip": lambda x, y, i: [
        ep.minimum(x, y),
        ep.maximum(0.5, x),
        ep.clip(x, 0.3, 0.6),
    ],
    "all any": lambda x, y, i: [ep.all(x > y, axis=0), ep.any(x > y), (x > y).sum()],
    "logical_and logical_or logical_not": lambda x, y, i: [
        ep.logical_and(x > y, x > 0.5),
        ep.logical_or(x > y, False),
        ep.logical_not(x > y),
    ],
    "where": lambda x, y, i: [ep.where(x > y, x, 0), ep.where(x > y, 1.0, y)],
    "topk": lambda x, y, i: ep.topk(x, 2),
    "ones zeros full full_like": lambda x, y, i: [
        ep.ones(x, 3),
        ep.zeros(i, (2, 0)),
        ep.full(x, 2, 1.5),
        ep.full_like(x, 2),
    ],
    "arange from_numpy": lambda x, y, i: [ep.arange(x, 1, 9, 3), ep.from_numpy(x, Y)],
    "uniform": lambda x, y, i: moments(ep.uniform(x, 4000, 1, 3)),
    "normal": lambda x, y, i: moments(ep.normal(x, 4000, 2, 3**-0.5)),
    "onehot_like": lambda x, y, i: ep.onehot_like(x, i, value=2),
    "concatenate stack": lambda x, y, i: [ep.concatenate([x, y], -1), ep.stack([x, y], 1)],
    "reshape squeeze tile": lambda x, y, i: [
        ep.squeeze(ep.reshape(x, (1, -1, 1))),
        ep.tile(x, (2, 1)),
    ],
    "meshgrid": lambda x, y, i: [*ep.meshgrid(x[0], y[:, 0]), *ep.meshgrid(i, i, indexing="ij")],
    "pad": lambda x, y, i: [
        ep.pad(x, ((1, 0), (0, 2)), value=3),
        ep.pad(x[None], ((0, 0), (1, 2), (2, 0)), "reflect"),
    ],
    "matmul": lambda x, y, i: ep.matmul(x, y.T),
    "slogdet": lambda x, y, i: ep.slogdet(x[:, :3]),
    "crossentropy": lambda x, y, i: ep.crossentropy(x, i),
    "kl_div_with_logits": lambda x, y, i: ep.kl_div_with_logits(x, y),
    "take_along_axis": lambda x, y, i: ep.take_along_axis(x, i[:, None], -1),
    "index_update": lambda x, y, i: [
        ep.index_update(x, 1, 0.0),
        ep.index_update(x, ep.index[:, 2], y[:, 0]),
        ep.index_update(x, (ep.arange(x, 3), i), 9.0),
    ],
    "indexing": lambda x, y, i: [x[1], x[..., None, ::-2], x[[2, 0]], x[ep.arange(x, 3), i]],
    "indexing by tensors": lambda x, y, i: [x.T[i], x[x > y], x[range(2)]],
    "iterating": lambda x, y, i: [*x, len(x), x.ndim, *x.shape],
    "casting": lambda x, y, i: [i.float32(), x.float64(), i.bool(), x.astype(i.dtype)],
    "wrapping": lambda x, y, i: [
        ep.astensor_(x.raw)[1](-x),
        ep.astensors_(x.raw, y.raw)[1](x - y),
        ep.istensor(x),
        ep.utils.get_dummy("numpy" if isinstance(x, ep.NumPyTensor) else "tensorflow").ndim,
    ],
    "operators": lambda x, y, i: [abs(-x), x @ y.T, x.norms.l2()],
    "value_and_grad": with_gradient(ep.value_and_grad),
    "value_and_grad_fn": with_gradient(lambda f, x: ep.value_and_grad_fn(x, f)(x)),
    "value_aux_and_grad": with_gradient(
        lambda f, x: ep.value_aux_and_grad(lambda x: (f(x), x), x)[::2]
    ),
}
# These ask for a size in Python, and fail on TensorFlow too if it is open.
NEEDING_SIZES = [
    "ones zeros full full_like",
    "onehot_like",
    "index_update",
    "indexing",
    "iterating",
]
READING = {
    "repr": lambda x, y, i: "Tensor(" in repr(x),
    "reading": lambda x, y, i: [x.numpy(), x.sum().item(), bool(x[0, 0] > 0), f"{i[0]}" == "2"],
}


def on_raw(case):
    def function(x, y, i):
        results = case(*ep.astensors(x, y, i))
        return tf.nest.map_structure(
            lambda x: x.raw if isinstance(x, ep.Tensor) else x,
            list(results) if isinstance(results, tuple) else results,
        )

    return function


def modes_of(name):
    return ("eager", "traced") if name in NEEDING_SIZES else ("eager", "traced", "open")


report(
    [
        *((name, on_raw(case), [X, Y, LABELS], modes_of(name)) for name, case in CASES.items()),
        *((name, on_raw(case), [X, Y, LABELS], ["eager"]) for name, case in READING.items()),
    ],
    functions_of(ep, ep.norms, ep.utils, ep.TensorFlowTensor),
    reading=["numpy", "item", "__bool__", "__format__", "__repr__"],
)
