"""`tf.signal`, whose spectra are complex tensors."""

from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, table
from graphdot.dialects.keras.operation_rules import same
from graphdot.inference.size_rules import Size, axis_in, replaced

_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_REAL = {spectrum: signal for signal, spectrum in _COMPLEX.items()}


def _frames(call: Call, samples: Size, length: int, step: int) -> Size:
    """A signal that is shorter than a frame has none."""
    return samples and max((samples - (1 if call.option("pad_end", False) else length)) // step + 1, 0)


def _frame(call: Call) -> Sequence[Known]:
    shape, length = call.shape(), call.option("frame_length")
    axis = axis_in(call.option("axis", -1), len(shape))
    return [
        Known(replaced(shape, axis, _frames(call, shape[axis], length, call.option("frame_step")), length))
    ]


def _short_time(call: Call) -> Sequence[Known]:
    (*batch, samples), length = call.shape(), call.option("frame_length")
    bins = call.option("fft_length", 1 << (length - 1).bit_length()) // 2 + 1
    frames = _frames(call, samples, length, call.option("frame_step"))
    return [Known((*batch, frames, bins), _COMPLEX.get(str(call.tensor().dtype), ""))]


def _overlapped(call: Call) -> Sequence[Known]:
    *batch, frames, length = call.shape()
    length, step = call.option("frame_length", length), call.option("frame_step")
    return [Known((*batch, frames and length and (frames - 1) * step + length))]


def _inverse_short_time(call: Call) -> Sequence[Known]:
    return [Known(_overlapped(call)[0].shape, _REAL.get(str(call.tensor().dtype), ""))]


def _modified_cosine(call: Call) -> Sequence[Known]:
    (*batch, samples), length = call.shape(), call.option("frame_length")
    return [Known((*batch, _frames(call, samples, length, length // 2), length // 2))]


def _inverse_modified_cosine(call: Call) -> Sequence[Known]:
    *batch, frames, bins = call.shape()
    return [Known((*batch, frames and bins and (frames + 1) * bins))]


def _real(call: Call) -> Sequence[Known]:
    *others, last = lengths = call.numbers(1, "fft_length")
    shape = (*call.shape()[: -len(lengths)], *others, last and last // 2 + 1)
    return [Known(shape, _COMPLEX.get(str(call.tensor().dtype), ""))]


def _inverse_real(call: Call) -> Sequence[Known]:
    lengths = call.numbers(1, "fft_length")
    return [Known((*call.shape()[: -len(lengths)], *lengths), _REAL.get(str(call.tensor().dtype), ""))]


def _wave(call: Call) -> Sequence[Known]:
    """The samples of each channel, and their rate."""
    wanted = (call.option(f"desired_{name}", -1) for name in ("samples", "channels"))
    return [Known(tuple(None if size < 0 else size for size in wanted), "float32"), Known((), "int32")]


RULES = table(
    {
        "fft fft#d ifft ifft#d fftshift ifftshift mfccs_from_log_mel_spectrograms": same,
        "rfft rfft#d": _real,
        "irfft irfft#d": _inverse_real,
        "dct idct": lambda call: [Known((*call.shape()[:-1], call.option("n", call.shape()[-1])))],
        "frame": _frame,
        "overlap_and_add": _overlapped,
        "stft": _short_time,
        "inverse_stft": _inverse_short_time,
        "mdct": _modified_cosine,
        "inverse_mdct": _inverse_modified_cosine,
        "hamming_window hann_window kaiser_window kaiser_bessel_derived_window vorbis_window": lambda call: [
            Known((call.numbers(0),), call.option("dtype", "float32"))
        ],
        "decode_wav": _wave,
    }
)
