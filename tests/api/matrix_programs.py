"""Calls of `tf.linalg` and `tf.signal`, and their gradients: see `recorded_programs`."""

import functools

import numpy as np

TOLERANCES = 1e-5, 1e-5


def calls(tf):
    """Each name, with a function and its inputs."""
    la, signal, draws = tf.linalg, tf.signal, np.random.RandomState(0)

    def real(*shape):
        return draws.normal(size=shape)

    def both(*shape):
        return real(*shape) + 1j * real(*shape)

    def definite(x):
        return x @ x.conj().mT + np.eye(x.shape[-1])

    # The next three remove the arbitrary phase of each vector.
    def eigh(x):
        values, vectors = la.eigh(x)
        return values, tf.abs(vectors)

    def svd(x):
        s, u, v = la.svd(x)
        return s, tf.abs(u), la.matmul(u, v, adjoint_b=True)

    def eig(x):
        values, vectors = la.eig(x)
        return la.matmul(vectors * tf.exp(values)[..., None, :], vectors, adjoint_b=True)

    def use(operator, x):
        return [
            *(operator.to_dense(), operator.matmul(x, adjoint=True), operator.solve(x)),
            *(operator.matvec(x[..., 0]), operator.inverse().to_dense(), operator.H.to_dense()),
            *(operator.determinant(), operator.log_abs_determinant(), operator.trace()),
            operator.shape_tensor(),
        ]

    def cosines(x):
        scaled = [signal.dct(x, kind, norm="ortho") for kind in (2, 3, 4)]
        return [signal.dct(x, kind) for kind in (1, 2, 3, 4)], scaled, signal.idct(x, n=7)

    def windows(x):
        cosine = (signal.hann_window, signal.hamming_window)
        others = (signal.kaiser_window, signal.kaiser_bessel_derived_window, signal.vorbis_window)
        return [
            [
                window(n, periodic)
                for window in cosine
                for n in (1, 5)
                for periodic in (True, False)
            ],
            [window(tf.size(x)) for window in cosine + others],
        ]

    def round_trip(x):
        spectra = signal.stft(x, 6, 2)
        inverse = signal.inverse_stft_window_fn(2)
        return spectra, signal.inverse_stft(spectra, 6, 2, window_fn=inverse)

    def cepstra(x):
        weights = signal.linear_to_mel_weight_matrix(4, 9, dtype=x.dtype)
        return weights, signal.mfccs_from_log_mel_spectrograms(x @ weights)

    return {
        "diagonals": (
            lambda x: (la.diag(x, k=(-1, 1)), la.diag_part(x, k=1), la.trace(x)),
            real(2, 3, 4),
        ),
        "set_diag": (la.set_diag, real(2, 3, 4), real(2, 3)),
        "cholesky": (lambda x: (la.cholesky(x), la.logdet(x)), definite(both(2, 3, 3))),
        "cholesky_solve": (la.cholesky_solve, definite(both(3, 3)), both(2, 3, 2)),
        "solve": (lambda a, b: la.solve(a, b, adjoint=True), both(2, 3, 3), both(2, 3, 1)),
        "inverse": (lambda x: (la.inv(x, True), la.det(x), la.slogdet(x)[1]), both(2, 3, 3)),
        "singular_det": (la.det, np.array([[1.0, 2], [2, 4]])),
        "lstsq": (lambda a, b: la.lstsq(a, b, 0.3), real(2, 3, 4), real(2, 3, 2)),
        "expm": (la.expm, 2 * both(2, 3, 3)),
        "eigh": (eigh, definite(both(2, 3, 3))),
        "eig": (eig, real(2, 3, 3)),
        "svd": (svd, both(2, 4, 3)),
        "qr": (lambda a, b: (*la.qr(a), *la.qr(b)), both(4, 3), real(2, 2, 4)),
        "pinv": (lambda x: (la.pinv(x), la.matrix_rank(x)), real(2, 3, 4)),
        "norm": (lambda x: tf.norm(x, 2, (0, -1), keepdims=True), real(3, 2, 4)),
        "triangular": (
            lambda a, x: use(la.LinearOperatorLowerTriangular(a), x),
            real(2, 3, 3),
            real(3, 2),
        ),
        "full": (lambda a, x: use(la.LinearOperatorFullMatrix(a), x), real(3, 3), real(2, 3, 2)),
        "diagonal": (lambda a, x: use(la.LinearOperatorDiag(a), x), both(2, 3), both(3, 2)),
        "identity": (lambda x: use(la.LinearOperatorIdentity(3, [2], x.dtype), x), real(3, 2)),
        "fft": (lambda x: (signal.fft(x), signal.ifft2d(x), signal.fft3d(x)), both(2, 3, 4)),
        "rfft": (lambda x: (signal.rfft(x), signal.rfft2d(x, [4, 6])), real(2, 3, 5)),
        "irfft": (lambda x: (signal.irfft(x, [7]), signal.irfft2d(x)), both(2, 3, 3)),
        "shift": (lambda x: (signal.fftshift(x), signal.ifftshift(x, -1)), real(3, 5)),
        "dct": (cosines, real(2, 5)),
        "frame": (
            lambda x: (signal.frame(x, 3, 2, True, 7.0, 0), signal.frame(x, 3, 2)),
            real(6, 5),
        ),
        "overlap_and_add": (lambda x: signal.overlap_and_add(x, 2), real(2, 3, 5)),
        "windows": (windows, real(6)),
        "stft": (round_trip, real(2, 13)),
        "mel": (cepstra, real(2, 9)),
    }


def with_gradients(tf, function, *inputs):
    """The outputs, and the gradients of an uneven sum of them."""
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs, total = tf.nest.flatten(function(*inputs)), 0
        for output in outputs:
            flat = tf.cast(tf.reshape(output, [-1]), "complex128")
            weights = tf.exp(1j * tf.cast(tf.range(1, tf.size(flat) + 1), "complex128"))
            total += tf.cast(tf.reduce_sum(flat * weights), "float64")
    return outputs + [slope for slope in tape.gradient(total, inputs) if slope is not None]


def run(function, arrays, tf, wrap):
    differentiated = wrap(lambda *inputs: with_gradients(tf, function, *inputs), autograph=False)
    return differentiated(*map(tf.constant, arrays))


def programs(tf):
    return {name: functools.partial(run, call[0], call[1:]) for name, call in calls(tf).items()}
