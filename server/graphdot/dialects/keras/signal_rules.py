"""Shape rules of Keras 3's Fourier transforms, which take and give a real and an imaginary part."""

from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, ranked, table
from graphdot.dialects.keras.spatial_rules import positions
from graphdot.inference.size_rules import Sizes, broadcast, total


def _parts(call: Call) -> Sizes:
    return broadcast(*(ranked(part.shape) for part in call.tensors()))


def _centring(call: Call) -> int:
    """The samples that are added around the signal."""
    return int(call.option("fft_length") // 2 * 2) if call.option("center", True) else 0


def _sequences(call: Call) -> Sequence[Known]:
    *batch, samples = call.shape()
    length = call.option("sequence_length")
    return [Known((*batch, positions(samples, length, call.option("sequence_stride")), length))]


def _real(call: Call) -> Sequence[Known]:
    *batch, samples = call.shape()
    length = call.option("fft_length", samples)
    return [Known((*batch, length and length // 2 + 1))] * 2


def _inverse_real(call: Call) -> Sequence[Known]:
    *batch, bins = _parts(call)
    return [Known((*batch, call.option("fft_length", bins and 2 * (bins - 1))))]


def _short_time(call: Call) -> Sequence[Known]:
    *batch, samples = call.shape()
    length = call.option("fft_length")
    frames = positions(total((samples, _centring(call))), length, call.option("sequence_stride"))
    return [Known((*batch, frames, length // 2 + 1))] * 2


def _inverse_short_time(call: Call) -> Sequence[Known]:
    *batch, frames, _ = _parts(call)
    last = call.option("fft_length") - _centring(call)
    samples = frames and (frames - 1) * call.option("sequence_stride") + last
    return [Known((*batch, call.option("length", samples)))]


def _correlate(call: Call) -> Sequence[Known]:
    (one,), (other,) = call.shape(1), ranked(call.tensor(1).shape)
    if one is None or other is None:
        return [Known((None,))]
    lengths = {"valid": abs(one - other) + 1, "same": max(one, other), "full": one + other - 1}
    return [Known((lengths[call.option("mode", "valid")],))]


RULES = table(
    {
        "FFT FFT2 IFFT2": lambda call: [Known(_parts(call))] * 2,
        "RFFT": _real,
        "IRFFT": _inverse_real,
        "STFT": _short_time,
        "ISTFT": _inverse_short_time,
        "ExtractSequences": _sequences,
        "Correlate": _correlate,
        "ViewAsComplex": lambda call: [Known(call.shape()[:-1], "complex64")],
        "ViewAsReal": lambda call: [Known((*call.shape(), 2), "float32")],
        "Polar": lambda call: [Known(broadcast(call.shape(), ranked(call.tensor(1).shape)), "complex64")],
    }
)
