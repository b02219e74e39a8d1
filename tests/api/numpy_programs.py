"""Expressions in `tf.experimental.numpy`, as programs for `recorded_programs`.

An expression sees that module's names, `tf`, and the tensors of `ARRAYS`. When it is traced, the
tensors that it names are arguments whose sizes are all open.
"""

import re

import numpy as np

from tests.api.recorded_programs import unwrapped

ARRAYS = {
    "v": np.float32([0.25, -1.5, 2.5]),
    "p": np.float32([0.125, 0.5, 0.75]),
    "d": np.float64([3, 0, -2.75]),
    "m": np.float32([[1, -2, 3], [0.5, 5, 0]]),
    "t": np.float32(np.arange(24).reshape(2, 3, 4) * 7 % 11),
    "w": np.float32([np.nan, np.inf, -np.inf, -0.0, 2]),
    "h": np.float16([1, 2.5, -3]),
    "s": np.float32(1.5),
    "i": np.int32([4, -6, 9]),
    "j": np.int64([[2, 0, 1], [1, 1, 0]]),
    "k": np.int8([3, 2, 1]),
    "u": np.uint8([200, 100, 3]),
    "n": np.int32(2),
    "b": np.array([True, False, True]),
    "z": np.complex64([1 + 2j, -3, 0.5j]),
    "o": np.zeros((0, 3), np.float32),
}

UNARY = """abs absolute angle arccos arccosh arcsin arcsinh arctan arctanh around bitwise_not cbrt
    ceil conj conjugate copy cos cosh deg2rad exp exp2 expm1 fabs fix floor imag iscomplex
    iscomplexobj isfinite isinf isnan isneginf isposinf isreal isrealobj isscalar log log10 log1p
    log2 logical_not negative positive rad2deg real reciprocal round sign signbit sin sinc sinh sqrt
    square tan tanh array asanyarray asarray ascontiguousarray empty_like ones_like zeros_like"""
BINARY = """add allclose append arctan2 array_equal bitwise_and bitwise_or bitwise_xor cross divide
    divmod dot equal float_power floor_divide gcd greater greater_equal heaviside hypot inner
    isclose kron lcm less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor matmul
    maximum minimum mod multiply nextafter not_equal outer polyval power remainder subtract
    true_divide vdot"""
ALONG_AXES = """all amax amin any argmax argmin argsort average count_nonzero cumprod cumsum flip
    max mean min nanmean nanprod nansum prod ptp sort std sum var"""
OF_SHAPES = """atleast_1d atleast_2d atleast_3d diagflat flatten ndim nonzero ravel shape
    squeeze transpose"""
OPERANDS = (
    (UNARY, "v; p; i; u; b; z; h; w; 2; [0.5]"),
    (BINARY, "m, p; i, k; i, p; u, k; b, b; z, v; v, 2; k, 2.5; 3, u; w, w; [1, 2, 3], d"),
    (ALONG_AXES, "m; m, 0; t, -2; t, (0, 2); i; u; k; b; z; h; w; s; o, 1; [1, 2]"),
    (OF_SHAPES, "s; v; m; t; b; o; 2; [[1, 0]]"),
)

CALLS = """
    arange(4); arange(1, 7, 2); arange(2.5); arange(5, 1); arange(5, 1, -2); arange(n); arange(-2)
    arange(1, 2, 0.25); arange(3, dtype=float32); arange(0, s, 0.5); arange(0.5, 4, dtype=int32)
    arange(3, dtype=uint8); arange(0, 1, 0.1); arange(1, 5, -1); arange(n, 6, n)
    array([v, [1, 2, 3]]); array([s, n]); array(1.5, int); array(v, ndmin=3); array([]); array(1j)
    array(range(3)); array([float32(1), 2.0]); array(2**40); array(v, 'float64'); array(z, float32)
    array([[s, 1], [2, 3]]); array(i, tf.float16); array(300, uint8); array(v, bool)
    zeros(2); zeros((2, n), int); zeros(shape(m), bool); zeros(()); empty([1, 2], 'int8')
    ones(n); ones((2, 1), complex); ones_like(v, int); zeros_like(i, float); ones(m.shape[:0])
    full(2, 1.5); full((2, 3), v); full(n, 3, float32); full_like(i, 2.5); full_like(m, v, int)
    eye(2); eye(2, 3, 1); eye(3, 2, -1, int); eye(2, k=5); eye(0); identity(2, bool); identity(3)
    tri(3); tri(2, 3, 1, int); tri(3, 2, -1); tril(m); tril(t, 1); triu(t, -1); triu(j, 1)
    linspace(0, 1, 5); linspace(0, 1, 4, False); linspace(v, 3, 3, axis=1); linspace(0, 1, 1)
    linspace(0, 1, 3, retstep=True); linspace(0, 1, 1, retstep=True); linspace(0, 1, 0)
    linspace(-5, 5, 4, dtype=int32); linspace(s, 4, 3, dtype=float32)
    logspace(0, 2, 3); logspace(v, 1, 2, base=2, axis=-1); logspace(0, 2, 3, dtype=float32)
    logspace(0, 2, 3, dtype=int32); logspace(s, s, 2); geomspace(1, 8, 4); geomspace(-1, -100, 3)
    geomspace(p, 2, 3, False); geomspace(1, 8, 4, dtype=float32); geomspace(s, s, 2)
    linspace(0, 1, 2, False, True); stack([]); stack(t, 1)
    diag(v); diag(i, 1); diag(v, -2); diag(m); diag(m, 1); diag(m, -1); diag(m, 4); diagflat(j, -1)
    diagonal(t); diagonal(t, 1, 1, 2); diagonal(t, -1, 2, 0); diagonal(m, -3); diag_indices(2, 3)
    trace(m); trace(t, 1); trace(t, 0, 1, 2); trace(outer(i, i)); trace(outer(i, i), 1)
    trace(m, dtype=int32); trace(outer(i, i), 0, -2, -1); trace(outer(k, k), 0, 1, 0)
    vander(v); vander(i, 2, True); vander(v, n); vander(v, 0)
    meshgrid(v, p[:2]); meshgrid(i, i[:2], i[:1], indexing='ij'); ix_(i, b); ix_([0, 1], [2])
    reshape(m, 6); reshape(t, (n, -1)); reshape(m, (3, 2), 'F'); flatten(m, 'F'); flatten(m, 'K')
    expand_dims(m, -1); expand_dims(v, 0); squeeze(m[None, :, None], 2); transpose(t, (1, 2, 0))
    swapaxes(t, 0, -1); swapaxes(t, n, 1); moveaxis(t, 0, -1); moveaxis(t, (0, 1), (2, 0))
    atleast_2d(s, v); atleast_3d(v, m); broadcast_to(v, (2, 3)); broadcast_to(s, 2)
    broadcast_arrays(m, v, s); broadcast_arrays(v[:, None], p); fliplr(t); flipud(m)
    rot90(m); rot90(m, 2); rot90(m, 3); rot90(t, -1, (2, 0)); rot90(m, 4)
    roll(m, 1); roll(m, -1, 1); roll(t, (1, 2), (0, 2)); roll(t, 1, (1, 2)); roll(v, n)
    repeat(m, 2); repeat(m, [1, 2], 0); repeat(m, n, -1); repeat(v, k); repeat(s, 3)
    tile(v, 2); tile(v, (2, 2)); tile(m, n); tile(s, [2]); tile(t, (1, 2))
    pad(m, [[1, 0], [0, 2]], 'constant'); pad(v, [[1, 2]], 'reflect'); pad(i, [[2, 1]], 'symmetric')
    pad(v, [[1, 1]], 'constant', constant_values=7)
    concatenate([v, i]); concatenate((m, j), 1); concatenate([m, [[1, 2, 3]]]); concatenate(m)
    append(m, m, 0); append(m, [[1], [2]], -1); stack([v, i]); stack([m, m], -1); stack([1, 2.5])
    stack((s, 2)); hstack([v, s]); hstack([m, j]); vstack([v, m]); vstack([1, 2]); dstack([v, p])
    dstack([m, j]); split(t, 2, -1); split(v, [1]); split(t, [1, 3], 2); split(v, [2, 5])
    hsplit(m, 3); hsplit(v, [2]); vsplit(m, 2); dsplit(t, [1])
    where(b, v, i); where(m, 1, 2.5); where(m > 0); where(b, m, 0); where(b, b, False)
    select([v > 1, v > 0], [v, -v]); select([b, ~b], [i, p], 7); select([b], [k], 2.5)
    select([m > 2, b], [m, v], s); compress(b, v); compress([0, 1], m, 1); compress(b, m)
    compress(b, t, -2); take(v, [0, 5, -1]); take(m, j); take(t, [-1, 4], 1, mode='wrap')
    take(m, 1, -1); take_along_axis(m, j, 1); take_along_axis(m, j[:1] - 1, 0)
    take_along_axis(m, argsort(m), -1); take_along_axis(m[:1], j, 1)
    sort(m, None); argsort(m, None); argsort(j, kind='stable')
    clip(m, 0, 2); clip(i, 0.5, None); clip(m, None, v); clip(i, p, 5); clip(v, 2, 1)
    maximum(i, 0.0); maximum(v, 0); around(v * 3.14159, 2); around(i * 7, -1); round(d, 1)
    angle(z, True); isclose(v, v + 0.01, atol=0.1); isclose(w, w, equal_nan=True)
    array_equal(m, v); array_equal(v, v[:2]); array_equal(v, v[None]); array_equal(i, i * 1.0)
    gcd(j * 6, i); lcm(j, i); polyval([1, 2, 3], s); polyval([2], v); polyval(2, v)
    sum(m, 1, keepdims=True); sum(v, dtype=int32); sum(k, dtype=int8); prod(i, dtype=float32)
    sum(b, dtype=bool); mean(i, dtype=float32); mean(m, 0, keepdims=True); mean(i, dtype=int32)
    var(m, 1, ddof=1); var(t, (0, 1), ddof=2, keepdims=True); var(i, dtype=float32)
    var(v, dtype=float64); std(m, 0, True); amax(m, 1, None, True); max(m, 1, True); all(m, 0, True)
    cumsum(i, dtype=float32); cumprod(m, 1, int32); nanmean(w[::4]); nansum(w[::4], 0, float64)
    average(m, 1, p); average(m, weights=j); average(m, 0, returned=True); average(i, weights=k)
    average(m, 1, k, True); average(m, 0, j + 1, True); average(k, weights=p); average(i, None, p)
    diff(v); diff(t, 2, 1); diff(m, axis=0); diff(b); diff(i, 0); diff(u)
    dot(m, m.T); dot(t, t[0].T); dot(v, t); inner(t, t[0]); matmul(v, t); matmul(m, t); matmul(v, v)
    tensordot(t, t[0]); tensordot(m, t, ([0], [0])); tensordot(v, i, 0); kron(m, j); kron(v, t)
    cross(m.T, m.T, axis=0); cross(v[:2], p); cross(m, v, axisc=0); cross([1, 2], [3, 5])
    einsum('ij,j', m, i); einsum('ij->ji', j)
    einsum('ij,jk,k', m, m.T, v[:2], optimize=True)
    result_type(v, 1.5).name; result_type(i, 1.5).name; result_type(float).name; result_type().name
    result_type(tf.float32, 'int32').name; result_type(k, u, [1]).name; result_type(h, 1j).name
    result_type(tf.bfloat16, h).name; result_type(tf.bfloat16, u, 1.5).name
    result_type(tf.bfloat16, i).name; result_type(tf.uint64, k).name; result_type(b, 1).name
    promote_types(tf.float32, int).name; promote_types('int8', uint8).name; finfo(tf.float32).eps
    finfo('float16').max; finfo(float).bits; finfo(tf.bfloat16).bits; iinfo(int8).min; e; pi; inf
    issubdtype(float_, inexact); v[newaxis]; isinstance(v, ndarray); size(2); size([[1, 0]])
    asarray(size(t), int); cumsum(array(u, uint64)); sqrt(array(v, tf.bfloat16)); linspace(h, 3, 2)
    mean(array(v, tf.bfloat16)).dtype.name; logspace(h, 3, 2)
    linspace(v, d, 2, dtype=None)
"""

OPERATORS = """
    i + 1.5; 1.5 - i; v * i; i / k; k / k; u / 2; i // 2.5; 7 % p; i**2; 2.5**k; v ** d; v + 1j
    v + float64(1); float64(2) * v; v - array([1, 2, 3]); k + 300; i + [0.5, 1, 2]; h * 2.5; h + v
    b * 2.5; b * b; b + i; b & i; i | j; b ^ True; u & 15; i < 4.5; v >= i; 1 > v; i == 4.0; i != d
    i == None; m @ i; i @ v; [1, 2] @ m; m @ m.T; +v; -i; abs(i); ~b; v * True
    t.T; asarray(m.size, int); m.ndim; m.data; i.astype(float)
    v.astype('int32'); v.astype(bool); i.astype(int)
    m.reshape(3, 2); m.reshape(-1); m.reshape((3, 2), order='F'); m.ravel(); m.flatten('F')
    t.transpose(); t.transpose((1, 0, 2)); m.max(); m.min(0); i.mean(); m.clip(0, 1)
    v[[0, 2]]; v[j]; v[-j]; m[[0, 1], [2, 0]]; m[:, [2, 0]]; m[1, j]; m[m > 0]; m[:, b]; m[0, b]
    t[..., j]; t[[0, 1], :, [1, 3]]; t[:, j, j]; t[:, [0, 1], None, [1, 3]]; t[0, :, [1, 2]]
    t[m > 0]; t[m > 0, 1:3]; t[m > 0, n]; t[None, ..., [1], 1::2]; t[:, t[0] > 4]; t[n - 1, ::-1, k]
    t[[1], ..., [0, 1]]; t[:, [1], ..., [0, 1]]; m[[[0, 1], [1, 2]]]; m[(0, 1),]; v[n]; v[:n]
    v[[True, False, True]]; t[ix_([0, 1], b)]; v[u % 3]; m[[n - 1, 0]]; v[k[2]]; m[[-1], None]
"""

PREFERRING_FLOAT32 = """
    array(1.5); array([1, 2.5]); array(1j); array(1); array(1, float); zeros(1); arange(2.0)
    full(1, 1.0); sqrt(2); sqrt(2.0); mean(i); linspace(0, 1, 2); divide(1, 2); i * 0.5; k * 0.5
    h * 0.5; d * 0.5; v * float64(2); b + 0.5; where(b, 1, 0.5); rad2deg(k); exp2(h); log2(h)
"""

SEEDED = """
    random.rand(2, 2); random.rand(); random.randn(3); random.random([2]); random.random()
    random.standard_normal((1, 2)); random.uniform(1, 3, [2]); random.uniform(p, 2)
    random.randint(9)
    random.randint(3, 50, (2, 2), int32); random.poisson(4.0, 3); random.poisson(); random.randn(n)
"""

REFUSED = """
    add(v, m.T); subtract(b, b); matmul(m, m); matmul(s, v); dot(m, m); gcd(v, v)
    clip(v, None, None); add(v, None); take(v, 0.5)
    arange(0, 3, 0); linspace(0, 1, -1); zeros(-1); full_like(v, 1, order='C'); diag(t); tril(v)
    diag_indices(-1); vander(m); vander(v, -1); meshgrid(v, sparse=True); ix_(m); ix_(v)
    reshape(m, 5); reshape(m, 6, 'K'); flatten(m, 'X'); squeeze(m, 0); moveaxis(t, (0, 1), 2)
    moveaxis(t, 3, 0); swapaxes(m, 0, 2); broadcast_to(v, 2); pad(v, [[1, 1]], 'edge'); flip(v, 1)
    concatenate([]); concatenate([v, m]); stack([v, m]); split(v, 2); split(v, [2, 1]); hsplit(m, 2)
    where(b, v); select([b], []); select([], []); compress(m, m)
    take(v, 0, mode='x'); take(v, 0, out=v); take_along_axis(m, j + 5, 1); sort(v, kind='x')
    sort(v, order='a'); sum(m, 2); argmax(o, 0); amax(v, out=v); mean(v, out=v); diff(s)
    diff(v, -1); diff(v, axis=1); average(m, weights=v); average(m, 0, v)
    einsum('i', v, casting='x'); einsum('i,i', v, i, casting='no'); sign(v, out=v)
    array([[1], [2, 3]]); array(None); result_type('x'); finfo(int32); random.seed(None)
    random.randint(3, dtype=float32); v[1.5]; v[p]; v['a']; v[[]]; v[:1.5]; v[[5]]; v[5]; v[True]
    m[[0, 1], [0, 1, 1]]; v[[0], [0]]; b + b; v + None; v.reshape(2)
    experimental_enable_numpy_behavior(dtype_conversion_mode='x')
"""

GRADIENTS = """
    sinc(v); hypot(m, p); logaddexp(m, v); logaddexp(v, v); maximum(m, 0); clip(m, 0, 2); cbrt(v)
    var(m, 1, ddof=1); std(m); average(m, 1, p); prod(v); cumsum(m); sort(m); nanmean(m); diff(m)
    where(m > 0, m, v); select([v > 1, v > 0], [v, p]); take(m, j); take_along_axis(m, j, 1)
    m[[0, 0], [1, 1]]; m[:, b]; m * d; m @ i; kron(m, v); cross(m, v); tril(m); diag(v, 1)
    diagonal(t, 1); linspace(s, 3, 4); polyval(v, p); array([s, 2 * s]); roll(m, 1); tile(v, 2)
    pad(v, [[1, 2]], 'reflect'); vstack([v, m]); rot90(m); vander(p); einsum('ij,j', m, v)
"""


def listed(text):
    return [each.strip() for each in re.split("[;\n]", text) if each.strip()]


AS_NUMPY = """
    abs(u); abs(b); absolute(u); absolute(b); around(z); round(z); around(i * 7, -1); isfinite(z)
    isnan(z); rad2deg([0.5]); rad2deg(2); real(b); arctan2(i, k); arctan2(u, k); arctan2(b, b)
    arctan2(3, u); cross(z, v); dot(u, k); inner(u, k); matmul(u, k); vdot(u, k); gcd(3, u)
    lcm(3, u); heaviside(b, b); nextafter(i, k); nextafter(u, k); nextafter(b, b); nextafter(3, u)
    cumprod(b); cumsum(b); nanmean(z); nanprod(z); nansum(z); roll(t, 1, (1, 2)); i.astype(int)
    var(t, (0, 1), ddof=2, keepdims=True); einsum('i,i', i, k, dtype=float64); t[m > 0, 1:3]
    t[m > 0, n]; t[:, t[0] > 4]; linspace(0, 1, 1, retstep=True); pad(m, 1, 'constant')
    take(m, [-1, 2], mode='raise'); size(t, 1); expand_dims(v, (0, -1)); t.transpose(1, 0, 2)
    concatenate([m, v], None); take_along_axis(m, k, None); split(v, [-1])
"""
"""TensorFlow refuses these, or slips in them. They give NumPy's values."""

REFUSED_OTHERWISE = """
    conj(b); conjugate(b); reciprocal(i); reciprocal(2); cross(v, 2); cross(k, 2.5); cross(3, u)
    cross(w, w); divmod(z, v); floor_divide(z, v); matmul(v, 2); matmul(k, 2.5); vdot(3, u)
    argmin(t, (0, 2)); argsort(t, (0, 2)); argsort(z); cumprod(t, (0, 2)); cumsum(t, (0, 2))
    sort(t, (0, 2)); compress([1, 1, 1, 1], v); m[b]; m[b, 0]
"""
"""TensorFlow raises some other class for these, or lets a mask of the wrong length pass."""

UNDEFINED = "hypot(z, v); isneginf(z); isposinf(z); sort(s)"
UNLIKE = {*listed(AS_NUMPY), *listed(REFUSED_OTHERWISE), *listed(UNDEFINED)}


def evaluated(tf, wrap, expression, gradient=False):
    numpy = tf.experimental.numpy
    names = sorted(set(re.findall(r"(?<![\w'.,])[a-z]\b", expression)) & set(ARRAYS))
    scope = {
        name: getattr(numpy, name) for name in re.findall(r"\w+", expression) if name in dir(numpy)
    }
    texts = []

    def function(*tensors):
        given = dict(zip(names, tensors, strict=True))
        sources = [x for x in tensors if x.dtype.is_floating and gradient]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            result = eval(expression, {**scope, **given, "tf": tf})
            loss = tf.reduce_sum(tf.sin(result)) if gradient else None
        if isinstance(result, str):
            texts.append(result)
            return []
        return tape.gradient(loss, sources) if gradient else result

    specs = [tf.TensorSpec([None] * ARRAYS[x].ndim, ARRAYS[x].dtype) for x in names]
    run = wrap(function, input_signature=specs, autograph=False)
    outputs = tf.nest.flatten(run(*(tf.constant(ARRAYS[x]) for x in names)))
    arrays = [tf.convert_to_tensor(x).numpy() for x in outputs]
    return texts + [
        part
        for x in map(np.asarray, arrays)
        for part in ([x.dtype.name, x.real, x.imag] if x.dtype.kind == "c" else [x])
    ]


def outcome(tf, wrap, family, expression):
    """The results, or the class of the exception that an eager call raises."""
    tf.experimental.numpy.random.seed(3)
    try:
        results = evaluated(tf, unwrapped, expression, family == "gradients")
    except (IndexError, TypeError, ValueError, tf.errors.OpError) as error:
        return [expression, type(error).__name__]
    if wrap is not unwrapped:
        tf.experimental.numpy.random.seed(3)
        results = evaluated(tf, wrap, expression, family == "gradients")
    return [expression, *results]


def program(family, expressions):
    def run(tf, wrap):
        tf.experimental.numpy.experimental_enable_numpy_behavior(family == "preferring_float32")
        wrap = wrap if wrap is tf.function else unwrapped
        return [outcome(tf, wrap, family, x) for x in expressions if x not in UNLIKE]

    return run


FAMILIES = {
    "calls": listed(CALLS),
    "operators": listed(OPERATORS),
    "preferring_float32": listed(PREFERRING_FLOAT32),
    "seeded": listed(SEEDED),
    "refused": listed(REFUSED),
    "gradients": listed(GRADIENTS),
    **{
        name: [f"{name}({operands})" for operands in listed(choices)]
        for names, choices in OPERANDS
        for name in names.split()
    },
}
PROGRAMS = {family: program(family, expressions) for family, expressions in FAMILIES.items()}
