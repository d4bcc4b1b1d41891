"""The variables of the built-in layers, which a `.keras` file only numbers, and in part leaves out."""

import re
from collections.abc import Mapping, Sequence

from graphdot.dialects.keras.calls import as_list
from graphdot.dialects.keras.config import Entry
from graphdot.dialects.keras.costs import einsum_kernel
from graphdot.dialects.keras.options import Json
from graphdot.dialects.keras.tensors import Absent, stored_tensor
from graphdot.ir.attributes import Tensor
from graphdot.ir.types import ValueType

# By a pattern of the class: the names of a layer's variables, each with the option that can leave it out.
_VARIABLES = [
    (re.compile(pattern), names.split())
    for pattern, names in (
        (r"(Einsum|Ternary)?Dense|Conv\dD(Transpose)?|DepthwiseConv\dD|Locally.*", "kernel bias:use_bias"),
        (r"SeparableConv\dD", "depthwise_kernel pointwise_kernel bias"),
        (r"(LSTM|GRU|SimpleRNN)(Cell)?|ConvLSTM\dD", "kernel recurrent_kernel bias"),
        (
            r"(Sync)?BatchNormalization",
            "gamma:scale beta:center moving_mean moving_variance moving_stddev renorm_mean renorm_stddev",
        ),
        (r"(Layer|Group)Normalization", "gamma:scale beta:center"),
        (r"RMSNormalization|(Additive)?Attention", "scale"),
        (r"Normalization", "mean variance count"),
        (r"Discretization", "summary"),
        (r"(Reversible)?Embedding", "embeddings"),
        (r"LayerScale", "gamma"),
        (r"PReLU", "alpha"),
        (r"SpectralNormalization", "vector_u"),
    )
]
# What a quantized layer has after those, by the name of its first variable and by how many more there are.
_QUANTIZED = {
    (first, len(names.split())): names.split()
    for first, names in (
        ("kernel", "kernel_scale"),
        ("kernel", "kernel_scale zero_point g_idx"),
        (
            "kernel",
            "inputs_scale inputs_amax_history kernel_scale kernel_amax_history"
            " outputs_grad_scale outputs_grad_amax_history",
        ),
        ("embeddings", "embeddings_scale"),
        ("embeddings", "embeddings_scale embeddings_zero g_idx"),
    )
}
_MERGED = Absent("Keras added its product to the layer's own weight when it saved the model")
_UNSAVED = Absent("Keras does not save it")


def variable_names(op: str, options: Mapping[str, Json], tensors: Sequence[Tensor]) -> list[str]:
    """As many as are known, from the first."""
    if op == "STFTSpectrogram":
        return ["imag_kernel"] if options.get("mode") == "imag" else ["real_kernel", "imag_kernel"]
    if op == "EinsumDense" and "equation" in options:
        options = {"use_bias": "bias_axes" in options}
    listed = next((names for pattern, names in _VARIABLES if pattern.fullmatch(op)), [])
    parts = (name.partition(":") for name in listed)
    names = [name for name, _, switch in parts if options.get(switch, True)]
    if not names or len(tensors) <= len(names):
        return names
    more = _QUANTIZED.get((names[0], len(tensors) - len(names)), [])
    if not options.get("tie_weights", True):
        return [*names, "reverse_embeddings"] if len(tensors) == 2 else names
    # GPTQ and AWQ put the bias first.
    if names[1:] == ["bias"] and "int" in str(tensors[1].type.dtype):
        names.reverse()
    return names + more


def is_tf_idf(layer: Entry) -> bool:
    return layer.family == "layer" and layer.options.get("output_mode") == "tf_idf"


def document_count(layer: Entry) -> list[tuple[str, Tensor]]:
    """Keras 2 keeps it for `adapt`, in a TF-IDF layer that was given no vocabulary, and counts it."""
    count = stored_tensor(ValueType("int64", ()), _UNSAVED)
    return [] if "vocabulary" in layer.options else [("num_documents", count)]


def lora_weights(layer: Entry) -> list[tuple[str, Tensor]]:
    """They are not in the file. Keras makes them anew when it loads the layer, and counts them."""
    options, rank = layer.options, layer.options.get("lora_rank")
    if not (rank and layer.family == "layer" and layer.weights):
        return []
    name = "embeddings" if "Embedding" in layer.op else "kernel"
    shape = next((tensor.type.shape for role, tensor in layer.weights if role == name), None)
    # A quantized weight may be packed.
    if name == "embeddings":
        shape = options.get("input_dim"), options.get("output_dim")
    elif layer.op == "Dense" and layer.input_type.shape:
        shape = layer.input_type.shape[-1], options.get("units")
    elif layer.op == "EinsumDense" and layer.input_type.shape:
        shape = einsum_kernel(options["equation"], layer.input_type.shape, as_list(options["output_shape"]))
    if not shape or not all(type(size) is int and 0 < size < 2**31 for size in (rank, *shape)):
        return []
    factors = {"a": (*shape[:-1], rank), "b": (rank, shape[-1])}
    return [
        (f"lora_{name}_{letter}", stored_tensor(ValueType("float32", sizes), _MERGED))
        for letter, sizes in factors.items()
    ]
