"""Ops that carry a state from one token to the next."""

from __future__ import annotations

from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Sizes,
    Unsure,
    larger,
    with_size,
)


def _lstm(node: Operands) -> list[Sizes]:
    length, batch, _ = node.shape(0, 3)
    directions = 2 if node.attribute("direction") == b"bidirectional" else 1
    state = (directions, batch, node.attribute("hidden_size", UNKNOWN))
    return [(length, *state), state, state]


def _windowed(node: Operands, state: Sizes) -> Sizes:
    """The states after the last few tokens may be kept, along a new first axis."""
    window = node.attribute("state_window")
    return (window, *state) if window else state


def _causal_convolution(node: Operands) -> list[Sizes | None]:
    shape = node.shape(0)
    if channels := node.attribute("input_channels"):
        shape = with_size(shape, -1, channels)
    if node.has(3):
        return [shape, node.shape(3) if node.rank(3) else None]
    has_own_layout = node.attribute("state_length") or node.attribute("state_channels_last", -1) != -1
    if has_own_layout or node.attribute("ndim", 1) != 1:
        return [shape]
    carried = (node.shape(1, 3)[2] - 1) * node.attribute("dilation", 1)
    return [shape, _windowed(node, with_size(shape, 1 if node.attribute("channels_last") else 2, carried))]


def _packed_causal_convolution(node: Operands) -> list[Sizes]:
    batch, channels, _ = state = node.shape(4, 3)
    return [node.shape(0, 2), state, (batch, node.attribute("state_update_capacity", 0), channels)]


def _linear_attention(node: Operands) -> list[Sizes]:
    batch, length, width = node.shape(0, 3)
    heads = node.attribute("q_num_heads")
    shared_heads = node.attribute("kv_num_heads")
    value_head = node.shape(2, 3)[2] // shared_heads
    state = (batch, shared_heads, width // heads, value_head)
    return [(batch, length, value_head * max(heads, shared_heads)), _windowed(node, state)]


def _gated_delta(node: Operands) -> list[Sizes]:
    if not node.has(2):
        # The query holds all three, and only the state tells how it is divided.
        _, heads, value_head, _ = state = node.shape(6, 4)
        return [with_size(node.shape(0), -1, heads, value_head), state]
    query = node.shape(0)
    value = node.shape(2)
    output = (*query[:-2], larger(query[-2], value[-2]), value[-1])
    if node.has(6):
        return [output, node.shape(6, 4)]
    if node.has(3):
        return [output, (node.shape(3, 1)[0] - 1, *value[-2:], query[-1])]
    if len(query) != 4:
        raise Unsure
    return [output, (query[0], *value[-2:], query[-1])]


def _ngram_hashes(node: Operands) -> list[Sizes]:
    batch, length = node.shape(0, 2)
    carried = node.attribute("max_ngram_size") - 1
    return [(batch, length, carried * node.attribute("n_head_per_ngram")), (batch, carried)]


def _packed_ngram_hashes(node: Operands) -> list[Sizes]:
    (tokens,) = node.shape(0, 1)
    batch = node.shape(3, 1)[0] - 1
    carried = node.attribute("max_ngram_size") - 1
    updates = (batch, node.attribute("state_update_capacity", 0), carried)
    return [
        (tokens, carried * node.attribute("n_head_per_ngram")),
        (batch, carried),
        (batch, carried),
        updates,
    ]


RULES: dict[str, KernelRule] = {
    "com.microsoft.AttnLSTM": _lstm,
    "com.microsoft.CausalConvWithState": _causal_convolution,
    "com.microsoft.DynamicQuantizeLSTM": _lstm,
    "com.microsoft.GatedDeltaNet": _gated_delta,
    "com.microsoft.LinearAttention": _linear_attention,
    "com.microsoft.NGramHashMapping": _ngram_hashes,
    "com.microsoft.VarlenCausalConvWithState": _packed_causal_convolution,
    "com.microsoft.VarlenNGramHashMapping": _packed_ngram_hashes,
}
