"""Models of Keras 3's rarer operations, for zoo.py to save. Each is given as inputs and results."""

import functools

import keras
import numpy as np
from keras import Input, ops


def window_operations():
    inputs, outputs = [], []
    for rank in (1, 2, 3):
        sizes, window = (13, 10, 9)[:rank], (3, 2, 1)[:rank]
        for data_format, shape in (("channels_last", (*sizes, 4)), ("channels_first", (4, *sizes))):
            inputs += [x := Input(shape), kernel := Input(batch_shape=(*window, 4, 4))]
            form = {"data_format": data_format}
            outputs += [
                ops.conv(x, ops.ones((*window, 4, 6)), 2, "same", **form),
                ops.conv(x, kernel, dilation_rate=2, **form),
                ops.conv_transpose(x, ops.ones((*window, 5, 4)), 2, **form),
                ops.conv_transpose(x, kernel, 3, "same", 1, **form),
                ops.max_pool(x, 3, **form),
                ops.average_pool(x, window, 2, "same", **form),
                ops.adaptive_max_pool(x, (3,) * rank, **form),
                ops.adaptive_average_pool(x, (2,) * rank, **form),
            ]
            if rank < 3:
                outputs += [
                    ops.depthwise_conv(x, ops.ones((*window, 4, 2)), 2, **form),
                    ops.separable_conv(x, kernel, ops.ones((*[1] * rank, 16, 7)), **form),
                ]
            if rank > 1:
                patches = ops.image.extract_patches(x, window, **form)
                outputs += [
                    ops.image.reconstruct_patches(patches, window, **form),
                    ops.image.extract_patches(x, window, 2, padding="same", **form),
                ]
    columns = ops.unfold(inputs[6], 3, padding=1, stride=2)
    return inputs, [outputs, ops.fold(columns, (13, 10), 3, padding=1, stride=2)]


def image_operations():
    x, first, one = Input((12, 14, 3)), Input((3, 12, 14)), Input(batch_shape=(12, 14, 3))
    transform, points, image = Input((8,)), Input((4, 2)), ops.image
    return [x, first, one, transform, points], [
        [image.rgb_to_grayscale(x), image.rgb_to_grayscale(first, "channels_first"), image.rgb_to_hsv(one)],
        [image.hsv_to_rgb(x), image.affine_transform(x, transform), image.gaussian_blur(x)],
        [image.perspective_transform(x, points, points), image.elastic_transform(x), image.sobel_edges(x)],
        [image.pad_images(x, 1, 2, 3, 4), image.pad_images(one, 1, 2, target_height=20, target_width=21)],
        [image.crop_images(x, 1, 2, 3, 4), image.crop_images(x, 1, 2, target_height=5, target_width=6)],
        [image.ssim(x, x), image.map_coordinates(one, one[:3, ...], 1), image.extract_patches(one, 2)],
        image.scale_and_translate(one, (6, 7, 3), ops.ones(2), ops.ones(2), (0, 1), "linear"),
    ]


def signal_operations():
    x, sound, first = Input((6, 20)), Input((400, 2)), Input((2, 400))
    spectrum = ops.stft(x, 8, 3, 8)
    # A window would need SciPy.
    spectrogram = functools.partial(keras.layers.STFTSpectrogram, window=None)
    return [x, sound, first], [
        [ops.fft((x, x)), ops.fft2((x, x)), ops.ifft2((x, x)), ops.rfft(x), ops.rfft(x, 9)],
        [ops.irfft((x, x)), ops.irfft((x, x), 7), ops.stft(x, 5, 2, 7, center=False)],
        [ops.istft(spectrum, 8, 3, 8), ops.istft(spectrum, 8, 3, 8, center=False)],
        [ops.istft(spectrum, 8, 3, 8, length=11), ops.extract_sequences(x, 5, 2)],
        [ops.view_as_real(ops.view_as_complex(sound)), ops.polar(x, x), ops.real(x), ops.imag(x)],
        [ops.angle(x), ops.conj(x)],
        [ops.correlate(x[0, 0], x[0, :, 0], mode) for mode in ("valid", "same", "full")],
        [spectrogram("log", 60, 16)(sound), spectrogram("stft", 64, 16, padding="same")(sound)],
        spectrogram("real", 64, fft_length=128, expand_dims=True)(sound),
        spectrogram("real", 64, expand_dims=True, data_format="channels_first")(first),
    ]


def linear_algebra():
    square, wide, matrix = Input((4, 4)), Input((4, 6)), Input(batch_shape=(5, 3))
    vector, linalg = matrix[0], ops.linalg
    return [square, wide, matrix], [
        [linalg.cholesky(square), linalg.cholesky_inverse(square), linalg.inv(square), linalg.det(square)],
        [linalg.eig(square), linalg.eigh(square), linalg.lu_factor(square), linalg.matrix_rank(wide)],
        [linalg.qr(wide), linalg.qr(matrix, "complete"), linalg.svd(wide), linalg.svd(wide, False)],
        [linalg.svd(wide, compute_uv=False), linalg.solve(square, wide), linalg.pinv(wide)],
        [linalg.solve_triangular(square, wide), linalg.lstsq(matrix, matrix[:, :2])],
        [
            linalg.matrix_power(square, 2),
            ops.logdet(square),
            ops.slogdet(square),
            ops.cdist(wide, wide[:, 1:]),
        ],
        [
            ops.dot(square, ops.ones((4, 2))),
            ops.dot(square, wide),
            ops.dot(matrix, vector),
            ops.dot(wide, 2.0),
        ],
        [ops.tensordot(wide, ops.ones((4, 6, 2))), ops.tensordot(square, wide, [[1], [1]])],
        [ops.inner(matrix, matrix), ops.outer(matrix, vector), ops.vdot(matrix, matrix)],
        [ops.kron(wide, matrix), ops.cross(matrix, vector), ops.cross(matrix[:, :2], matrix[:, :2])],
        [ops.diag(vector, 1), ops.diag(matrix, -3), ops.diagflat(matrix), ops.diagonal(wide, 3, 1, 2)],
        [ops.trace(wide, 0, 1, 2), ops.vander(vector), ops.vander(vector, 5), ops.cov(matrix)],
        ops.einsum("cd,abc->abd", ops.ones((6, 2)), wide),
        [ops.corrcoef(matrix), ops.matmul(ops.ones((2, 4)), wide)],
    ]


def array_operations():
    x, index, row = Input((4, 6, 8)), Input((4,), dtype="int32"), Input(batch_shape=(7,))
    scores, ids = x[:, :, 0], ops.cast(row, "int32")
    places = ops.reshape(ids, (7, 1))
    segments = (ops.segment_sum, ops.segment_max, ops.segment_min, ops.segment_prod)
    return [x, index, row], [
        [ops.rot90(x, 1, (1, 2)), ops.rot90(x, 2, (1, 2)), ops.fliplr(x), ops.flipud(x), ops.allclose(x, x)],
        [ops.append(x, x, 1), ops.append(row, row), ops.diff(x, 2, 1), ops.argpartition(x, 2)],
        [ops.pad(x, 1), ops.pad(x, (1, 2)), ops.sort(index)],
        [ops.hstack([x, x]), ops.vstack([x, x]), ops.dstack([row, row])],
        [ops.column_stack([row, places]), ops.hsplit(x, 2), ops.vsplit(x[0], [1]), ops.dsplit(x, 3)],
        [ops.array_split(x, 3, 3), ops.meshgrid(row, x[0, 0, 0]), ops.meshgrid(row, places, indexing="ij")],
        [ops.count_nonzero(x, 1), ops.nanargmax(x, 1), ops.nanargmin(x), ops.nancumsum(x, 1)],
        [ops.nancumprod(row), ops.quantile(x, 0.5, 1), ops.percentile(x, [5, 50], 2, keepdims=True)],
        [ops.nanquantile(x, row, 1), ops.nanpercentile(x, 5), ops.trapezoid(x), ops.histogram(row, 4)],
        [ops.digitize(x, row), ops.searchsorted(row, scores), ops.isin(x, row), ops.bincount(index)],
        [ops.nonzero(index), ops.unravel_index(ids, (3, 4)), ops.select([x > 0], [x], 0.0)],
        [ops.unique(row), ops.unique(x, True, True, True, True, axis=1, size=3), ops.view(x, "int16")],
        [ops.linspace(row, row, 5), ops.logspace(row, 2.0, 4, axis=1), ops.geomspace(row, row, 3)],
        [ops.full((2, 3), row[0]), ops.scatter(places, row, (9,)), ops.scatter_update(row, places, row)],
        [ops.slice_update(row, [1], row[:2,]), [segment(row, ids, 3) for segment in segments]],
        [ops.in_top_k(index[:, 0], scores[:, 0], 2), ops.multi_hot(index, 5), ops.psnr(x, x, 1.0)],
        [ops.binary_crossentropy(x, x), ops.categorical_crossentropy(x, x, axis=1)],
        [ops.sparse_categorical_crossentropy(index, scores), ops.ctc_decode(scores, index[:, 0])],
        ops.ctc_loss(index, scores, index[:, 0], index[:, 0]),
        [keras.activations.relu(x, 0.1), ops.abs(x)],
        [ops.rearrange(x[0], "h w (c d) -> d (h w) c", c=2, d=4), ops.rearrange(x[0], "h w c -> c h w")],
        keras.quantizers.fake_quant_with_min_max_vars(x, np.float32(-1), np.float32(1)),
    ]


def added(one, other):
    return one + other


def carried(total, row):
    return total + row, row


def scans():
    x = Input(batch_shape=(4, 3))
    return [x], [ops.associative_scan(added, x, axis=1), ops.scan(carried, x[0], x)[0]]


def structured_layers():
    x, images, boxes, labels = Input((4,)), Input((8, 8, 3)), Input((5, 4)), Input((5,))
    states = [[Input((2,)), Input((2,))], [Input((3,))]]
    layers = keras.layers
    detections = {"images": images, "bounding_boxes": {"boxes": boxes, "labels": labels}}
    return [x, images, boxes, labels, *keras.tree.flatten(states)], [
        layers.StackedRNNCells([layers.LSTMCell(2), layers.GRUCell(3)])(x, states),
        layers.RandomFlip()({"images": images, "labels": labels}),
        layers.MaxNumBoundingBoxes(7)(detections),
    ]


MAKERS = [
    window_operations,
    image_operations,
    signal_operations,
    linear_algebra,
    array_operations,
    scans,
    structured_layers,
]
