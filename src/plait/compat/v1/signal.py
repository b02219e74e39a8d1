"""Version 1's `tf.signal`: Fourier transforms, windows and spectrograms."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.fourier import (
        dct as dct,
        fft as fft,
        fft2d as fft2d,
        fft3d as fft3d,
        fftshift as fftshift,
        idct as idct,
        ifft as ifft,
        ifft2d as ifft2d,
        ifft3d as ifft3d,
        ifftshift as ifftshift,
        irfft as irfft,
        irfft2d as irfft2d,
        irfft3d as irfft3d,
        rfft as rfft,
        rfft2d as rfft2d,
        rfft3d as rfft3d,
    )
    from plait._src.api.fourier_axes import (
        fftnd as fftnd,
        ifftnd as ifftnd,
        irfftnd as irfftnd,
        rfftnd as rfftnd,
    )
    from plait._src.api.lapped import inverse_mdct as inverse_mdct, mdct as mdct
    from plait._src.api.signal import (
        frame as frame,
        hamming_window as hamming_window,
        hann_window as hann_window,
        inverse_stft as inverse_stft,
        inverse_stft_window_fn as inverse_stft_window_fn,
        linear_to_mel_weight_matrix as linear_to_mel_weight_matrix,
        mfccs_from_log_mel_spectrograms as mfccs_from_log_mel_spectrograms,
        overlap_and_add as overlap_and_add,
        stft as stft,
    )

export(globals())
