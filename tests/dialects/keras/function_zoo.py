"""Models of the TensorFlow functions that Keras 2 wraps, for zoo.py to save. Each is inputs and results."""

import numpy as np
import tensorflow as tf
from tf_keras import Input, activations, backend, losses


def ones(*shape):
    return np.ones(shape, "float32")


def each(module, names, *arguments, **options):
    return [getattr(module, name)(*arguments, **options) for name in names.split()]


def window_functions():
    row, x, first, volume = Input((13, 2)), Input((13, 10, 2)), Input((2, 13, 10)), Input((7, 6, 5, 2))
    kernel, nn, margins = Input(batch_shape=(3, 2, 2, 4)), tf.nn, [[0, 0], [1, 2], [0, 3], [0, 0]]
    batch = tf.shape(x)[0]
    return [row, x, first, volume, kernel], [
        [nn.conv2d(x, ones(3, 2, 2, 1), 2, "SAME"), nn.conv2d(x, kernel, [1, 2, 3, 1], "VALID")],
        [nn.conv2d(first, kernel, [1, 1, 2, 3], "SAME", "NCHW"), nn.conv2d(x, kernel, [2, 1], margins)],
        [nn.conv2d(x, kernel, 1, "VALID", dilations=2), nn.atrous_conv2d(x, kernel, 3, "VALID")],
        [nn.conv1d(row, ones(3, 2, 1), 2, "VALID"), nn.conv1d(row, ones(3, 2, 1), [1, 3, 1], "SAME")],
        [nn.conv3d(volume, ones(2, 1, 3, 2, 1), [1, 2, 1, 2, 1], "VALID"), nn.convolution(x, kernel)],
        nn.convolution(row, ones(3, 2, 1), padding="VALID", dilations=[2]),
        nn.depthwise_conv2d(x, kernel, [1, 2, 2, 1], "VALID"),
        nn.depthwise_conv2d(x, ones(2, 2, 2, 1), [1, 1, 1, 1], "VALID", dilations=[2, 3]),
        nn.separable_conv2d(x, kernel, ones(1, 1, 8, 3), [1, 2, 2, 1], "SAME"),
        nn.conv2d_transpose(x, ones(2, 2, 3, 2), [batch, 26, 20, 3], 2),
        nn.conv2d_transpose(x, ones(2, 2, 1, 2), [batch, 25, 19, 1], 2),
        nn.conv1d_transpose(row, ones(2, 1, 2), [batch, 26, 1], 2),
        nn.conv3d_transpose(volume, ones(1, 1, 1, 1, 2), [batch, 14, 12, 10, 1], 2),
        nn.conv_transpose(x, ones(2, 2, 1, 2), [batch, 26, 20, 1], 2),
        nn.atrous_conv2d_transpose(x, ones(2, 2, 1, 2), [batch, 13, 10, 1], 2, "SAME"),
        each(nn, "max_pool avg_pool max_pool2d avg_pool2d", x, [1, 3, 2, 1], 2, "VALID"),
        each(nn, "max_pool avg_pool max_pool1d avg_pool1d", row, 3, 2, "SAME"),
        each(nn, "max_pool3d avg_pool3d", volume, [2, 3, 1], [1, 2, 2], "VALID"),
        [nn.max_pool2d(first, 3, 2, "VALID", "NCHW"), nn.max_pool2d(x, 4, 1, margins)],
        [nn.max_pool_with_argmax(x, 2, 2, "SAME"), nn.pool(x, [3, 2], "AVG", [2, 2])],
        nn.pool(x, [3, 2], "MAX", dilations=[2, 2]),
        each(nn, "dilation2d erosion2d", x, ones(3, 2, 2), [1, 2, 1, 1], "VALID", "NHWC", [1, 1, 2, 1]),
        each(nn, "fractional_max_pool fractional_avg_pool", x, [1, 1.5, 2.2, 1]),
        tf.image.extract_patches(x, [1, 3, 2, 1], [1, 2, 2, 1], [1, 2, 1, 1], "VALID"),
        tf.extract_volume_patches(volume, [1, 2, 2, 3, 1], [1, 2, 2, 1, 1], "SAME"),
    ]


def network_functions():
    x, scores, labels, nn = Input((5, 4)), Input((4,)), Input((), dtype="int32"), tf.nn
    image, ids = Input((5, 6, 4)), Input((3,), dtype="int32")
    return [x, scores, labels, image, ids], [
        [nn.batch_normalization(x, 0.0, 1.0, None, None, 0.1), nn.local_response_normalization(image)],
        [
            nn.crelu(x),
            nn.crelu(x, 1),
            nn.l2_loss(x),
            nn.zero_fraction(x),
            nn.embedding_lookup(ones(2, 3), ids),
        ],
        [nn.sigmoid_cross_entropy_with_logits(x, x), nn.weighted_cross_entropy_with_logits(x, x, 2.0)],
        [nn.softmax_cross_entropy_with_logits(x, x), nn.softmax_cross_entropy_with_logits(x, x, 1)],
        [nn.sparse_softmax_cross_entropy_with_logits(labels, scores), nn.log_poisson_loss(x, x)],
        [nn.weighted_moments(x, [1], x), nn.compute_average_loss(scores), nn.scale_regularization_loss(x)],
        [nn.ctc_loss(ids, x, labels, labels, False, blank_index=0), tf.math.in_top_k(labels, scores, 2)],
        tf.random.uniform_candidate_sampler(tf.cast(ids, "int64"), 3, 2, True, 9),
        each(tf.quantization, "fake_quant_with_min_max_args", x),
        tf.quantization.fake_quant_with_min_max_vars_per_channel(x, ones(4), ones(4)),
        each(tf.quantization, "quantize_and_dequantize quantize_and_dequantize_v2", x, 0.0, 1.0),
    ]


def math_functions():
    x, row, ids, math = Input((5, 4)), Input((1, 4)), Input((), dtype="int32"), tf.math
    unary = """acos acosh asin asinh atan atanh bessel_i0 bessel_i0e bessel_i1 bessel_i1e digamma erfcinv
        ndtri reciprocal_no_nan rint lbeta is_non_decreasing is_strictly_increasing cumulative_logsumexp"""
    special = """bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1 dawsn
        expint fresnel_cos fresnel_sin spence"""
    binary = "atan2 igamma igammac multiply_no_nan polygamma squared_difference xdivy xlog1py xlogy zeta"
    segments = "segment_max segment_mean segment_min segment_prod segment_sum"
    complex_ = tf.complex(row, x)
    return [x, row, ids], [
        [each(math, unary, x), each(math.special, special, x), each(math, binary, row, x)],
        [each(tf, "truncatediv truncatemod", ids, 2), tf.bitwise.invert(ids), math.betainc(x, x, x)],
        [math.conj(complex_), tf.abs(complex_), math.scalar_mul(2.0, x), math.polyval([1.0, row], x)],
        [
            each(math, "add_n accumulate_n", [x, x, x]),
            math.reduce_euclidean_norm(x, 1),
            math.count_nonzero(x, 1),
        ],
        each(math, segments, x, ids),
        each(math, segments.replace("seg", "unsorted_seg") + " unsorted_segment_sqrt_n", x, ids, 3),
        [math.bincount(ids), math.bincount(ids, minlength=4, maxlength=4), math.invert_permutation(ids)],
        [math.confusion_matrix(ids, ids, 3), each(math, "approx_max_k approx_min_k", x, 2)],
        [tf.clip_by_norm(x, 1.0), tf.clip_by_global_norm([x, row], 1.0), tf.linalg.global_norm([x, row])],
        [tf.histogram_fixed_width(x, [0.0, 1.0], 7), tf.histogram_fixed_width_bins(x, [0.0, 1.0])],
    ]


def array_functions():
    x, pairs, ids = Input((4, 6, 8)), Input((3, 2), dtype="int32"), Input((), dtype="int32")
    sizes, fixed, random = tf.shape(x), Input(batch_shape=(2, 4, 6, 1)), tf.random
    scatters = "add sub max min update"
    return [x, pairs, ids, fixed], [
        [tf.gather_nd(x, pairs), tf.gather_nd(x, pairs, 1), tf.boolean_mask(x, x[:, :, 0, 0] > 0)],
        [tf.boolean_mask(x, [True, False] * 3, 2), tf.where(x > 0), tf.reverse_sequence(x, ids, 1, 0)],
        [tf.scatter_nd(pairs, x[:, :3, 0], [5, 5, 8]), tf.ensure_shape(x, [2, None, 6, 8])],
        [getattr(tf, f"tensor_scatter_nd_{how}")(x, pairs, x[:, :3]) for how in scatters.split()],
        [
            tf.zeros(sizes),
            tf.ones([sizes[0], 3], "int32"),
            tf.fill(sizes[1:], 0.5),
            tf.fill([2, 3], sizes[0]),
        ],
        [tf.range(sizes[1]), tf.range(1, sizes[3], 3), tf.range(sizes[0], dtype="float32")],
        [tf.eye(sizes[1]), tf.eye(sizes[1], 2, sizes[2:]), tf.linspace(x[:, 0, 0], x[:, 0, 0], 5, axis=1)],
        [tf.rank(x), tf.size(x), tf.identity_n([x, pairs])],
        [tf.sequence_mask(ids, 7), tf.sequence_mask(ids, dtype="float32"), tf.searchsorted(x, x[..., :3])],
        [tf.unique(ids), tf.unique_with_counts(ids), tf.unravel_index(ids, [3, 4])],
        [tf.bitcast(x, "uint8"), tf.bitcast(pairs, "int64"), tf.bitcast(x, "int32")],
        [tf.space_to_batch(fixed, [2, 3], [[1, 1], [0, 0]]), tf.batch_to_space(fixed, [2], [[1, 0]])],
        [tf.dynamic_partition(x, ids, 2), tf.dynamic_stitch([ids, ids], [x, x])],
        [tf.broadcast_dynamic_shape(sizes, [1]), tf.sort(x), tf.argsort(x), tf.roll(x, 1, 1)],
        each(random, "normal uniform truncated_normal", sizes),
        each(random, "stateless_normal stateless_uniform stateless_truncated_normal", sizes[1:], [1, 2]),
        [each(random, "gamma poisson", sizes[1:3], [1.0, 2.0]), random.shuffle(x)],
        [random.categorical(x[:, 0, 0], 3), random.stateless_categorical(x[:, 0, 0], 3, [1, 2], "int32")],
    ]


def image_functions():
    x, one, boxes = Input((12, 14, 3)), Input(batch_shape=(12, 14, 3)), Input((5, 4))
    image, gray, seed = tf.image, Input((200, 200, 1)), [1, 2]
    scores, first = boxes[..., 0], boxes[0]
    colours = "hsv_to_rgb rgb_to_hsv rgb_to_yiq rgb_to_yuv yiq_to_rgb yuv_to_rgb rgb_to_grayscale"
    plain = (
        "flip_left_right flip_up_down random_flip_left_right random_flip_up_down per_image_standardization"
    )
    return [x, one, boxes, gray], [
        [each(image, f"{colours} {plain} transpose rot90 sobel_edges image_gradients total_variation", x)],
        each(image, "adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation", x, 0.5),
        each(image, "random_brightness random_hue", x, 0.2),
        each(image, "stateless_random_brightness stateless_random_hue", x, 0.2, seed),
        each(image, "random_contrast random_saturation", x, 0.2, 0.5),
        each(image, "stateless_random_contrast stateless_random_saturation", x, 0.2, 0.5, seed),
        each(image, "stateless_random_flip_left_right stateless_random_flip_up_down", x, seed),
        [image.adjust_jpeg_quality(one, 50), image.random_jpeg_quality(one, 50, 90)],
        [image.grayscale_to_rgb(gray), image.convert_image_dtype(x, "uint8"), image.transpose(one)],
        [image.rot90(one, 2), image.central_crop(x, 0.6), image.central_crop(one, 0.35)],
        [image.crop_to_bounding_box(x, 1, 2, 5, 6), image.pad_to_bounding_box(one, 1, 2, 20, 21)],
        each(image, "resize_with_crop_or_pad resize_with_pad", x, 9, 20),
        [image.resize(x, (5, 9), preserve_aspect_ratio=True), image.resize(one, (3, 4), "nearest")],
        [image.random_crop(one, [4, 5, 3]), image.stateless_random_crop(one, [4, 5, 3], seed)],
        [image.crop_and_resize(x, first, [0] * 5, [3, 2]), image.extract_glimpse(x, [3, 2], boxes[:, 0, :2])],
        [image.draw_bounding_boxes(x, boxes, ones(1, 4)), image.psnr(x, x, 1.0), image.ssim(x, x, 1.0)],
        image.ssim_multiscale(gray, gray, 1.0),
        each(image, "non_max_suppression non_max_suppression_with_scores", first, scores[0], 3),
        image.non_max_suppression_overlaps(first[:4], scores[0, :4], 3),
        image.non_max_suppression_padded(boxes, scores, 3, pad_to_max_output_size=True),
        image.combined_non_max_suppression(boxes[:, :, None], boxes, 2, 7),
        image.combined_non_max_suppression(boxes[:, :, None], boxes, 2, 9, pad_per_class=True),
    ]


def matrix_functions():
    square, wide, vector, linalg = Input((4, 4)), Input((4, 6)), Input((4,)), tf.linalg
    factors, order = linalg.lu(square)
    squares = "cholesky det eig eigh eigvals eigvalsh expm inv logdet sqrtm"
    return [square, wide, vector], [
        each(linalg, squares, square),
        each(linalg, "adjoint matrix_transpose pinv qr svd matrix_rank trace diag_part", wide),
        [linalg.qr(wide, True), linalg.svd(wide, True), linalg.svd(wide, compute_uv=False)],
        each(linalg, "solve cholesky_solve triangular_solve lstsq", square, wide),
        each(linalg, "tridiagonal_matmul tridiagonal_solve", square[:, :3], wide),
        [
            each(linalg, "lu_matrix_inverse lu_reconstruct", factors, order),
            linalg.lu_solve(factors, order, wide),
        ],
        [
            linalg.band_part(wide, -1, 0),
            linalg.set_diag(wide, vector),
            linalg.cross(wide[..., :3], wide[..., 3:]),
        ],
        [linalg.diag(vector), linalg.diag(vector, k=-2), linalg.diag(vector, num_rows=5, num_cols=4)],
        [linalg.diag_part(wide, k=3), linalg.diag_part(wide, k=(-1, 1))],
        [linalg.tensor_diag(wide[0]), linalg.tensor_diag_part(square[0]), linalg.normalize(wide, axis=1)],
        [
            linalg.matvec(square, vector),
            linalg.matvec(wide, vector, transpose_a=True),
            linalg.normalize(wide),
        ],
        [
            tf.tensordot(wide, ones(6, 2), 1),
            tf.tensordot(square, wide, [[1], [1]]),
            tf.tensordot(vector, vector, 0),
        ],
    ]


def signal_functions():
    sound, x, signal = Input((400,)), Input((4, 6, 8)), tf.signal
    spectrum, complex_, sizes = signal.stft(sound, 60, 16), tf.cast(x, "complex64"), tf.shape(x)
    windows = "hamming_window hann_window kaiser_window kaiser_bessel_derived_window vorbis_window"
    return [sound, x], [
        each(signal, "fft fft2d fft3d ifft ifft2d ifft3d fftshift ifftshift", complex_),
        [signal.stft(sound, 60, 16, 100, pad_end=True), signal.inverse_stft(spectrum, 60, 16)],
        [signal.frame(sound, 50, 20), signal.frame(x, 3, 2, True, axis=2), signal.overlap_and_add(x, 3)],
        [signal.dct(x), signal.idct(x, 3), signal.dct(x, n=5), signal.mfccs_from_log_mel_spectrograms(x)],
        [signal.mdct(sound, 16), signal.mdct(sound, 24, pad_end=True), signal.inverse_mdct(x)],
        [each(signal, windows, sizes[3])],
    ]


def string_functions():
    words, x, strings = Input((3,), dtype="string"), Input((3,)), tf.strings
    ragged = Input((None,), ragged=True)
    return [words, x, ragged], [
        [each(strings, "lower upper strip length to_number", words), strings.as_string(x)],
        [
            strings.regex_replace(words, "a", "b"),
            strings.regex_full_match(words, "a"),
            strings.substr(words, 0, 2),
        ],
        [each(strings, "to_hash_bucket to_hash_bucket_fast", words, 7), strings.to_number(words, "int32")],
        [strings.to_hash_bucket_strong(words, 7, [1, 2]), strings.join([words, "-", words])],
        [strings.reduce_join(words, 1), strings.unicode_transcode(words, "UTF-8", "UTF-8")],
        [
            each(strings, "split bytes_split", words),
            each(strings, "unicode_split unicode_decode", words, "UTF-8"),
        ],
        [ragged.to_tensor(), ragged.to_tensor(shape=[None, 7]), ragged.row_lengths(), ragged.to_sparse()],
        [strings.ngrams(words, 2), strings.unicode_script(tf.cast(x, "int32")), strings.format("{}", x)],
        each(tf.io, "decode_jpeg decode_png decode_bmp", words[0, 0], channels=3),
        [tf.io.decode_gif(words[0, 0]), tf.io.decode_image(words[0, 0], 3, expand_animations=False)],
        [tf.audio.decode_wav(words[0, 0], 1, 100), tf.io.decode_base64(words), tf.io.encode_base64(words)],
    ]


def backend_functions():
    """Keras's own, which mostly come apart into TensorFlow's."""
    x, image, ids, scores = Input((5, 4)), Input((8, 6, 2)), Input((), dtype="int32"), Input((4,))
    unary = """abs all any argmax argmin batch_flatten cos cumprod cumsum elu exp expand_dims flatten
        hard_sigmoid l2_normalize log max mean min ones_like prod relu round shape sigmoid sign softmax
        softplus sqrt square std stop_gradient sum transpose var zeros_like temporal_padding"""
    named = "elu exponential gelu hard_sigmoid mish relu selu sigmoid softmax softplus softsign swish tanh"
    compared = """binary_crossentropy binary_focal_crossentropy categorical_crossentropy categorical_hinge
        cosine_similarity hinge huber kl_divergence log_cosh mae mape mse msle poisson squared_hinge"""
    labels = Input((None,))
    return [x, image, ids, scores, labels], [
        [each(backend, unary, x), each(activations, named, x), each(losses, compared, x, x)],
        losses.sparse_categorical_crossentropy(ids, scores),
        backend.binary_crossentropy(x, x),
        backend.categorical_crossentropy(x, x),
        backend.dot(x, tf.ones((4, 2))),
        backend.batch_dot(x, x, 2),
        backend.batch_dot(scores, scores),
        backend.clip(x, 0, 1),
        backend.relu(x, 0.1, 6.0, 0.5),
        backend.concatenate([x, x]),
        backend.stack([x, x]),
        backend.repeat(scores, 3),
        backend.repeat_elements(x, 2, 1),
        backend.tile(x, [1, 2, 1]),
        backend.permute_dimensions(x, (0, 2, 1)),
        backend.reverse(x, 1),
        backend.one_hot(ids, 3),
        backend.resize_images(image, 2, 3, "channels_last"),
        backend.spatial_2d_padding(image),
        backend.conv2d(image, tf.ones((2, 2, 2, 1))),
        backend.pool2d(image, (2, 2)),
        backend.conv1d(x, tf.ones((2, 4, 1)), padding="causal"),
        backend.bias_add(x, tf.ones(4)),
        backend.switch(x > 0, x, x),
        backend.dropout(x, 0.1),
        backend.gather(x, ids),
        backend.random_normal(backend.shape(scores)),
        backend.random_uniform(backend.shape(scores)),
        backend.cast_to_floatx(ids),
        backend.ctc_batch_cost(labels, x, ids[:, None], ids[:, None]),
        backend.in_top_k(scores, ids, 2),
        backend.batch_normalization(image, *[tf.ones(2)] * 4),
    ]


MAKERS = [
    backend_functions,
    window_functions,
    network_functions,
    math_functions,
    array_functions,
    image_functions,
    matrix_functions,
    signal_functions,
    string_functions,
]
