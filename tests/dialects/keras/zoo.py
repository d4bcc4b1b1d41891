"""Saves models of many kinds in a folder, with Keras's own answers about them in answers.json.

    python tests/dialects/keras/zoo.py FOLDER [APPLICATION ...]

It uses Keras 2 where tf-keras is installed. Without a folder it rewrites what is in saved/: with Keras 3 two
small models, and with Keras 2 keras2.json, which has all of its files but the weights' values.
"""

import importlib.util
import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import tensorflow as tf

IS_KERAS_2 = importlib.util.find_spec("tf_keras") is not None
keras = importlib.import_module("tf_keras" if IS_KERAS_2 else "keras")
L, Input = keras.layers, keras.Input
SAVED = Path(__file__).with_name("saved")


def joined(inputs, outputs):
    return keras.Model(inputs, tf.nest.flatten(outputs))


def spatial():
    inputs, outputs = [], []
    for rank in (1, 2, 3):
        sizes = (13, 10, 9)[:rank]
        for data_format, shape in (("channels_last", (*sizes, 4)), ("channels_first", (4, *sizes))):
            inputs.append(x := Input(shape))
            rows = [
                ("Conv#D", (6, 3), {"strides": 2, "padding": "same", "groups": 2}),
                ("Conv#D", (5, (3, 2, 1)[:rank]), {"dilation_rate": 2, "use_bias": False}),
                ("Conv#DTranspose", (3, 3), {"strides": 2}),
                ("Conv#DTranspose", (3, 2), {"strides": 3, "padding": "same"}),
                ("Conv#DTranspose", (3, 4), {"strides": 2, "padding": "same", "output_padding": 1}),
                ("Conv#DTranspose", (3, 3), {"strides": 3, "output_padding": 2}),
                ("DepthwiseConv#D", (3,), {"strides": 2, "depth_multiplier": 2}),
                ("SeparableConv#D", (7, 3), {"depth_multiplier": 2, "padding": "same"}),
                ("LocallyConnected#D", (2, 3), {}),
                ("MaxPooling#D", (), {}),
                ("AveragePooling#D", (3, 2), {"padding": "same"}),
                ("GlobalMaxPooling#D", (), {"keepdims": True}),
                ("GlobalAveragePooling#D", (), {}),
                ("AdaptiveMaxPooling#D", (3,), {}),
            ]
            if rank > 1 or data_format == "channels_last":
                rows += [
                    (name, (((1, 2),) * rank if rank > 1 else (1, 2),), {})
                    for name in ("ZeroPadding#D", "Cropping#D")
                ]
                rows += [("UpSampling#D", ((2, 3, 1)[:rank] if rank > 1 else 3,), {})]
            for name, arguments, options in rows:
                takes_format = rank > 1 or data_format == "channels_first"
                if kind := getattr(L, name.replace("#", str(rank)), None):
                    outputs.append(
                        kind(*arguments, **options, **{"data_format": data_format} if takes_format else {})(x)
                    )
    return joined(inputs, [*outputs, L.Conv1D(2, 3, padding="causal")(inputs[0])])


def plain():
    image, rows, vector = Input((8, 6, 4)), Input((5, 4)), Input((4,))
    same = [
        L.ReLU(6.0),
        L.LeakyReLU(),
        L.PReLU(shared_axes=[1, 2]),
        L.ELU(),
        L.Softmax(),
        L.Activation("tanh"),
    ]
    same += [
        L.BatchNormalization(scale=False),
        L.BatchNormalization(axis=1),
        L.LayerNormalization(axis=[1, 2]),
    ]
    same += [L.GroupNormalization(2), L.UnitNormalization(), L.Dropout(0.1), L.SpatialDropout2D(0.1)]
    same += [L.GaussianNoise(0.1), L.Identity(), L.Rescaling(0.5), L.Normalization(), L.RandomRotation(0.1)]
    same += [L.Resizing(3, 5), L.CenterCrop(4, 3), L.RandomCrop(2, 3), L.Flatten(), L.Reshape((-1, 3))]
    same += [L.Permute((3, 1, 2)), L.Dense(3, dtype="mixed_float16")]
    same += [] if IS_KERAS_2 else [L.SpectralNormalization(L.Conv2D(2, 3))]
    merging = (L.Add, L.Subtract, L.Multiply, L.Average, L.Maximum, L.Minimum)
    return joined(
        [image, rows, vector],
        [
            [layer(image) for layer in same],
            [kind()([rows, vector]) for kind in merging],
            L.Concatenate(axis=1)([rows, L.RepeatVector(3)(vector)]),
            L.Dot(-1)([vector, vector]),
            L.Dot((1, 2))([rows, L.Permute((2, 1))(rows)]),
            L.EinsumDense("abc,cde->abde", (5, 2, 3), bias_axes="de")(rows),
            L.EinsumDense("...c,cd->...d", 7)(rows),
        ],
    )


def sequences():
    tokens, frames = Input((None,), dtype="int32", name="tokens"), Input((3, 8, 8, 2))
    x = L.Embedding(20, 6, mask_zero=True)(tokens)
    memory = L.Dense(4)(L.Masking()(other := Input((7, 3))))
    _, *states = L.LSTM(5, return_state=True)(memory)
    each_frame = keras.Sequential([L.Conv2D(3, 3), L.BatchNormalization(), L.Flatten()])
    return joined(
        [tokens, frames, other],
        [
            L.LSTM(5, return_sequences=True)(x, initial_state=states),
            L.GRU(4, return_state=True)(x)[0],
            L.SimpleRNN(3, go_backwards=True, use_bias=False)(x),
            L.RNN([L.LSTMCell(2), L.GRUCell(3)], return_sequences=True)(x),
            L.RNN(L.GRUCell(3), return_state=True)(x),
            L.Bidirectional(L.LSTM(3, return_sequences=True, return_state=True))(x),
            L.Bidirectional(L.GRU(3), merge_mode=None)(x),
            L.Bidirectional(L.GRU(3), merge_mode="sum")(x),
            L.TimeDistributed(L.Dense(2))(x),
            L.TimeDistributed(L.Conv2D(2, 3, strides=2))(frames),
            L.LSTM(2)(L.TimeDistributed(each_frame)(frames)),
            L.ConvLSTM2D(3, 3, return_sequences=True, return_state=True)(frames),
            L.MultiHeadAttention(2, 3)(x, memory, return_attention_scores=True),
            L.MultiHeadAttention(2, 3, value_dim=5, output_shape=9)(x, key=memory, value=memory),
            L.Attention(use_scale=True)([L.Dense(4)(x), memory]),
            L.AdditiveAttention()([memory, memory]),
        ],
    )


def encodings():
    number, word, real = Input((3,), dtype="int64"), Input((1,), dtype="string"), Input((2,))
    return joined(
        [number, word, real],
        [
            L.CategoryEncoding(5, output_mode="multi_hot")(number),
            L.Hashing(7)(number),
            L.Hashing(7, output_mode="one_hot")(word),
            L.Discretization([0.0, 1.0])(real),
            L.IntegerLookup(vocabulary=[3, 4], output_mode="count")(number),
            L.StringLookup(vocabulary=["a", "b"])(word),
            L.TextVectorization(vocabulary=["a", "b"], output_sequence_length=4)(word),
        ],
    )


def fitted_encodings():
    """Keras 2 counts none of their weights but the number of documents."""
    word, real = Input((1,), dtype="string"), Input((2,))
    bins, fitted = L.Discretization(num_bins=4), [L.TextVectorization(output_mode="tf_idf")]
    fitted.append(L.StringLookup(output_mode="tf_idf"))
    bins.adapt(tf.random.normal((9, 2)))
    for layer in fitted:
        layer.adapt([["a b"], ["c"]])
    return joined([word, real], [bins(real), [layer(word) for layer in fitted]])


def weighted_encodings():
    word, real, bins = Input((1,), dtype="string"), Input((2,)), L.Discretization(num_bins=4)
    bins.adapt(tf.random.normal((9, 2)))
    given = {"vocabulary": ["a", "b"], "idf_weights": [0.5, 0.2], "output_mode": "tf_idf"}
    return joined(
        [word, real], [bins(real), L.TextVectorization(**given)(word), L.StringLookup(**given)(word)]
    )


def nested():
    """Each call has another length, so that a wrong wire gives a wrong shape."""
    tower = keras.Sequential([Input((None, 3)), L.Dense(4), L.BatchNormalization()], name="tower")
    one, other = Input((None, 4)), Input((None, 4))
    inner = keras.Sequential([L.Dense(4, name="same"), L.Conv1D(4, 2)], name="inner")
    # Keras 2 cannot write two variables of one name to an HDF5 file.
    twin = L.Dense(5, name="other" if IS_KERAS_2 else "same")
    pair = keras.Model([one, other], [inner(one), twin(other)], name="pair")
    left, right = Input((6, 3), name="left"), Input((9, 3), name="right")
    first, second = tower(left), tower(right)
    a, b = pair([first, second])
    c, d = pair([second, a])
    again = L.Conv1D(4, 2, name="again")
    outputs = {"z": L.Identity()(b), "y": d, "x": again(again(c)), "w": L.Identity()(d), "v": second}
    return keras.Model({"right": right, "left": left}, outputs)


def shared_by_two_models():
    dense, x = L.Dense(3, name="common"), Input((3,))
    one = keras.Sequential([dense, L.Dense(4)], name="one")
    other = keras.Sequential([dense, L.Dense(5)], name="other")
    return keras.Model(x, [one(x), other(x)])


def sequential():
    model = keras.Sequential(
        [
            L.Conv2D(4, 3, activation="relu", name="conv"),
            L.MaxPooling2D(),
            L.Flatten(),
            L.Dense(9, name="last"),
        ],
        name="convnet",
    )
    model.build((None, 8, 8, 1))
    model.compile("adam", "mse", metrics=["mae"])
    model.optimizer.build(model.trainable_variables)
    return model


def stateful():
    return keras.Sequential([Input((5, 3), batch_size=2), L.LSTM(4, stateful=True)])


class Attention(L.Layer):
    """It has the name of one of Keras's layers, and another shape."""

    def build(self, shape):
        self.weight = self.add_weight(name="weight", shape=(shape[-1], 2))

    def call(self, x):
        return tf.reduce_sum(x @ self.weight, 1)


def custom():
    x = Input((5, 3))
    doubled = L.Lambda(lambda t: tf.concat([t, t], -1), output_shape=(5, 6), name="doubled")(x)
    return keras.Model(x, L.Dense(4, name="last")(Attention(name="own")(doubled)))


def operations():
    x, index, ops = Input((4, 6, 8)), Input((3,), dtype="int32"), keras.ops
    return joined(
        [x, index],
        [
            [x + 1, 2 - x, x * ops.ones((6, 1)), x / x, x**2, -x, abs(x), x > 0, ops.where(x > 0, x, 0.0)],
            [x[:, 0], x[:, 1:3, None, ..., ::-3], x[..., -1], ops.slice(x, [0, 1, 1, 1], [1, 2, 2, 2])],
            [
                ops.relu(x),
                ops.softmax(x),
                ops.clip(x, 0, 1),
                ops.cast(x, "float16"),
                ops.glu(x),
                ops.flip(x, 1),
            ],
            [ops.sum(x, (1, 2)), ops.mean(x, -1, keepdims=True), ops.max(x), ops.argmax(x, 1), ops.std(x, 1)],
            [ops.cumsum(x, 1), ops.top_k(x, 2)[0], ops.norm(x, axis=-1), ops.moments(x, [1])],
            [x @ ops.swapaxes(x, 2, 3), ops.einsum("abcd,abed->ace", x, x), ops.matmul(x, ops.ones((8, 2)))],
            [ops.reshape(x, (-1, 24, 8)), ops.transpose(x, (0, 3, 1, 2)), ops.moveaxis(x, 1, -1)],
            [ops.squeeze(ops.expand_dims(x, -2), 3), ops.concatenate([x, x], 2), ops.stack([x, x], 1)],
            [ops.split(x, 2, 1), ops.split(x, [1, 4], 2), ops.unstack(x, axis=1)],
            [ops.take(x, index, 2), ops.take(x, [0, 1], 1), ops.one_hot(index, 5), ops.zeros_like(x)],
            [ops.pad(x, ((0, 0), (1, 2), (0, 0), (3, 0))), ops.tile(x, (1, 2, 1, 3)), ops.repeat(x, 2, 1)],
            [ops.image.resize(x, (3, 5)), ops.dot_product_attention(x, x, x), ops.stop_gradient(x)],
        ],
    )


def tensorflow_functions():
    x, index = Input((4, 6, 8)), Input((3,), dtype="int32")
    sizes = tf.shape(x)
    return joined(
        [x, index],
        [
            [x + 1, 2 - x, x * tf.ones((6, 1)), x / x, x**2, -x, abs(x), x > 0, tf.where(x > 0, x, 0.0)],
            [x[:, 0], x[:, 1:3, None, ..., ::-3], x[..., -1], tf.slice(x, [0, 1, 1, 1], [-1, 2, -1, 2])],
            [tf.nn.relu6(x), tf.nn.softmax(x), tf.clip_by_value(x, 0, 1), tf.cast(x, "float16")],
            [
                tf.reduce_sum(x, (1, 2)),
                tf.reduce_mean(x, -1, keepdims=True),
                tf.reduce_max(x),
                tf.argmax(x, 1),
            ],
            [tf.cumsum(x, 1), tf.math.top_k(x, 2)[0], tf.math.l2_normalize(x, -1), tf.norm(x, axis=-1)],
            [tf.matmul(x, x, transpose_b=True), x @ tf.ones((8, 2))],
            [tf.reshape(x, (-1, 24, 8)), tf.reshape(x, [sizes[0], sizes[1] * sizes[2], 8])],
            [tf.transpose(x, (0, 3, 1, 2)), tf.squeeze(tf.expand_dims(x, -2), 3), tf.concat([x, x], 2)],
            [tf.stack([x, x], 1), tf.split(x, 2, 1), tf.split(x, [1, -1, 2], 2), tf.unstack(x, axis=1)],
            [tf.gather(x, index, axis=2, batch_dims=1), tf.gather(x, [0, 1], axis=1), tf.one_hot(index, 5)],
            [tf.pad(x, ((0, 0), (1, 2), (0, 0), (3, 0))), tf.tile(x, (1, 2, 1, 3)), tf.repeat(x, 2, 1)],
            [tf.image.resize(x, (3, 5)), tf.image.resize(x, sizes[1:3]), tf.nn.depth_to_space(x, 2)],
            [tf.zeros_like(x), tf.stop_gradient(x), tf.nn.space_to_depth(x, 2)],
        ],
    )


def tensorflow_ops():
    """Keras wrapped each op so before TensorFlow 2.4, and still does in a graph."""
    with tf.Graph().as_default():
        x, nn = Input((4, 6, 8)), tf.nn
        sizes, kernel, square = tf.shape(x), np.ones((2, 2, 8, 1), "float32"), x[..., :6]
        return joined(
            x,
            [
                [x + 1, 2 - x, x * x, tf.nn.relu(x), x[:, 0], x[:, 1:3, None, ..., ::-3], tf.split(x, 2, 1)],
                [tf.reduce_mean(x, [1, 2], keepdims=True), tf.reshape(x, (-1, 24, 8)), tf.concat([x, x], 2)],
                [tf.transpose(x, (0, 3, 1, 2)), tf.expand_dims(x, 1), tf.stack([x, x], 1)],
                [tf.pad(x, ((0, 0), (1, 2), (0, 0), (3, 0))), tf.matmul(x, x, transpose_b=True)],
                [nn.conv2d(x, kernel, 2, "VALID"), nn.conv2d(x, kernel, 1, [[0, 0], [1, 2], [0, 3], [0, 0]])],
                [nn.depthwise_conv2d(x, kernel, [1] * 4, "SAME"), nn.max_pool2d(x, 3, 2, "SAME")],
                nn.conv2d_transpose(x, kernel.reshape(2, 2, 1, 8), [sizes[0], 8, 12, 1], 2),
                [tf.signal.irfft(tf.signal.rfft(x)), tf.signal.irfft2d(tf.signal.rfft2d(x, [4, 6]), [4, 6])],
                [tf.shape_n([x, square]), tf.linalg.slogdet(square)],
                tf.io.encode_png(tf.cast(x[..., :3], "uint8")),
                [tf.cast(x, "float16"), tf.einsum("abcd,abed->ace", x, x), tf.split(x, [1, -1, 2], 2)],
                [tf.image.resize(x, (3, 5), "nearest"), tf.gather(x, [0, 1], axis=1), tf.argmax(x, 1)],
                [tf.fill(sizes, 0.5), tf.range(sizes[1]), tf.random.normal(sizes), tf.where(x > 0, x, 0.0)],
                [
                    tf.linalg.inv(square),
                    tf.linalg.diag_part(x),
                    tf.linalg.tridiagonal_solve(square[:, :, :3], x),
                ],
            ],
        )


def newer_layers():
    x, image, sound = Input((5, 8)), Input((8, 8, 3)), Input((4000,))
    quantized = L.Dense(4)
    outputs = [L.GroupQueryAttention(4, 4, 2)(x, x), L.RMSNormalization()(x), quantized(x)]
    quantized.quantize("int8")
    outputs += [L.Pipeline([L.Rescaling(0.5), L.Resizing(4, 5)])(image), L.Dense(2, dtype="bfloat16")(x)]
    return joined([x, image, sound], [*outputs, L.MelSpectrogram(512, 128, num_mel_bins=20)(sound)])


def adapted_layers():
    """Quantized and tuned by LoRA, or both."""
    tokens, image, key, word = (
        Input((6,), dtype="int32"),
        Input((8, 8, 3)),
        Input((6, 5)),
        Input((1,), dtype="string"),
    )
    outputs = [L.Conv2D(4, 3, lora_rank=2)(image), L.BatchNormalization(renorm=True)(image)]
    for mode in ("float32", "int8", "int4", "float8"):
        embedding, attention = L.Embedding(20, 8), L.MultiHeadAttention(2, 4, name=f"attention_{mode}")
        einsum = L.EinsumDense("...c,cde->...de", (2, 6), name=f"einsum_{mode}")
        dense, plain = L.Dense(6), L.Dense(4, use_bias=False)
        x = embedding(tokens)
        outputs.append(plain(dense(einsum(attention(x, x, key)))))
        if mode != "float32":
            keras.Model([tokens, key], outputs[-1]).quantize(mode)
        for layer in (embedding, einsum, dense) if mode != "float8" else ():
            layer.enable_lora(2)
    lookup = L.StringLookup(vocabulary=["a", "b"], idf_weights=[0.5, 0.2], output_mode="tf_idf")
    return joined([tokens, image, key, word], [outputs, lookup(word)])


def transformer():
    x = first = Input((5, 8))
    for _ in range(3):
        normed = L.LayerNormalization()(x)
        x = x + L.MultiHeadAttention(2, 4)(normed, normed)
        x = x + L.Dense(8)(L.LayerNormalization()(x))
    return keras.Model(first, L.Softmax()(L.Dense(2, name="head")(x)))


def is_run(layer):
    """What TensorFlow says of these functions without running them is vague, or wrong."""
    names = "batch_flatten rot90 jpeg_quality bincount fractional strings.split bytes_split"
    return layer.name.startswith("tf.") and any(name in layer.name for name in names.split())


def described_by_running(model, layer):
    """A size that differs between two batches is free."""

    def fed(tensor, count):
        value = tf.constant("a " * count if tensor.dtype == tf.string else count, tensor.dtype)
        dense = tf.fill([size or count for size in tensor.shape], value)
        return (
            tf.RaggedTensor.from_tensor(dense) if isinstance(tensor.type_spec, tf.RaggedTensorSpec) else dense
        )

    part = keras.Model(model.inputs, layer.output)
    runs = [tf.nest.flatten(part([fed(tensor, count) for tensor in model.inputs])) for count in (2, 3)]
    return [
        [one.dtype.name, [a if a == b else None for a, b in zip(one.shape, other.shape, strict=True)]]
        for one, other in zip(*runs, strict=True)
    ]


def answers(model):
    def described(tensors):
        return [[getattr(t.dtype, "name", t.dtype), list(t.shape)] for t in tf.nest.flatten(tensors)]

    graph = getattr(model, "_functional", model)
    layers = {}
    for node in (node for depth in graph._nodes_by_depth.values() for node in depth):
        layer = node.layer if IS_KERAS_2 else node.operation
        if not isinstance(layer, keras.Model | L.InputLayer) and not isinstance(
            getattr(layer, "layer", 0), keras.Model
        ):
            outputs = described_by_running(model, layer) if is_run(layer) else described(node.outputs)
            layers.setdefault(layer.name, []).append(outputs)
    outputs = None if any(map(is_run, model.layers)) else described(model.outputs)
    return {"parameters": model.count_params(), "outputs": outputs, "layers": layers}


def save_sharing(folder):
    """Nested models that share layers, and some that only seem to."""

    def tower(*layers):
        y = x = Input((3,))
        for layer in layers:
            y = layer(y)
        return keras.Model(x, y)

    def both(*parts):
        x = Input((3,))
        return keras.Model(x, [part(x) for part in parts])

    def backbone():
        return tower(L.Dense(3, name="dense"), L.BatchNormalization(name="norm"))

    common, frozen = [L.Dense(3), L.BatchNormalization()], [backbone(), backbone()]
    frozen[1].set_weights(frozen[0].get_weights())
    frozen[0].trainable = frozen[1].trainable = False
    inner, dense = tower(*common), common[0]
    models = {
        "towers": both(tower(*common), tower(*common)),
        "deeper": both(both(tower(dense, L.Dense(4)), tower(dense, L.Dense(5)))),
        "beside": both(dense, tower(dense, L.Dense(4))),
        "whole": both(tower(inner, L.Dense(4)), tower(inner, L.Dense(5))),
        "namesakes": both(backbone(), backbone()),
        "frozen_copies": both(*frozen),
    }
    for name, model in models.items():
        model.save(str(folder / f"sharing_{name}.h5"))
    (folder / "sharing.json").write_text(json.dumps({name: m.count_params() for name, m in models.items()}))


def save_all(folder, applications):
    makers = [
        spatial,
        plain,
        sequences,
        encodings,
        nested,
        shared_by_two_models,
        sequential,
        stateful,
        custom,
    ]
    if IS_KERAS_2:
        import function_zoo

        makers += [fitted_encodings, weighted_encodings, tensorflow_functions, tensorflow_ops]
        makers += function_zoo.MAKERS
    else:
        import operation_zoo

        makers += [operations, newer_layers, adapted_layers, transformer, *operation_zoo.MAKERS]
    named = {name: lambda name=name: getattr(keras.applications, name)(weights=None) for name in applications}
    found = {}
    for name, make in (named or {maker.__name__: maker for maker in makers}).items():
        keras.backend.clear_session()
        keras.utils.set_random_seed(0)
        model = make()
        model = joined(*model) if isinstance(model, tuple) else model
        for suffix in (".keras", ".h5"):
            # Keras 2 cannot write `...` to an archive, nor a fitted vocabulary to an `.h5` file.
            if not (name + suffix).endswith(("_functions.keras", "fitted_encodings.h5")):
                model.save(str(folder / f"{name}{suffix}"))
        found[name] = answers(model)
        if not IS_KERAS_2:
            weights = (variable.numpy().astype(float) for variable in model.weights)
            found[name]["ranges"] = sorted([values.min(), values.max()] for values in weights)
    (folder / "answers.json").write_text(json.dumps(found))


def skeleton(path):
    """A file's configuration, and the attributes and the datasets of its HDF5."""

    def lean(value):
        if value.get("function_type") == "lambda":
            # The bytecode holds this file's path, and nothing decodes it.
            value["function"] = ["bytecode", None, None]
        noise = ("_initializer", "_regularizer", "_constraint")
        return {key: item for key, item in value.items() if not key.endswith(noise)}

    archive = zipfile.ZipFile(path) if path.suffix == ".keras" else None
    with h5py.File(io.BytesIO(archive.read("model.weights.h5")) if archive else path) as file:
        config = archive.read("config.json") if archive else file.attrs["model_config"]
        found = {"config": json.loads(config, object_hook=lean), "datasets": {}, "groups": {}}

        def note(name, item):
            if isinstance(item, h5py.Dataset):
                found["datasets"][name] = [item.dtype.str, item.shape]
            elif lists := {
                key: list(value) for key, value in item.attrs.items() if key.endswith("_names") and len(value)
            }:
                found["groups"][name] = lists
            elif archive and not len(item):
                found["groups"][name] = {}

        file.visititems(note)
    return found


def keep_as_text():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_all(folder, [])
        kept = json.loads((folder / "answers.json").read_text())
        names = "nested shared_by_two_models sequences custom fitted_encodings weighted_encodings"
        archives = [folder / f"{name}.keras" for name in names.split()]
        files = {path.name: skeleton(path) for path in sorted([*folder.glob("*.h5"), *archives])}
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
        for key, value in {"answers": kept, **files}.items()
    ]
    (SAVED / "keras2.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    if sys.argv[1:]:
        save_all(Path(sys.argv[1]), sys.argv[2:])
        save_sharing(Path(sys.argv[1]))
    elif IS_KERAS_2:
        keep_as_text()
    else:
        keras.utils.set_random_seed(0)
        nested().save(SAVED / "nested.keras")
        sequential().save(SAVED / "sequential.h5")
