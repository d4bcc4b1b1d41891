"""The ops that speech models add have a cost, so that such a model gets a whole total."""

import graphdot
from tests.support.shapes import onnx_graph


def test_noise_masks_and_spectra_are_counted():
    model = onnx_graph("""(float[1,40,1] x, float[8] window) => (y, places) <int64 step = {4}> {
        noise = RandomNormalLike(x) places = NonZero(noise) spectrum = STFT(x, step, window)
        y = Atan(spectrum) }""")
    total = graphdot.costs(model, dims={"places_count": 40}).total
    frames, bins = 9, 5
    assert (total.flops, total.uncounted) == (40 + frames * 5 * 8 * 3 + frames * bins * 2, {})
