"""Fused attention with its caches, the embeddings before it, and the searches that generate text."""

from __future__ import annotations

from functools import partial

from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Size,
    Sizes,
    best_known,
    larger,
    product,
    with_size,
)

_DECODER_ONLY = 0


def _projected_attention(node: Operands, past: int) -> list[Sizes]:
    """One matrix of weights makes the query, the key and the value."""
    batch, length, _ = node.shape(0, 3)
    heads = node.attribute("num_heads")
    widths = node.attribute("qkv_hidden_sizes")
    hidden = widths[2] if widths else best_known(node.shape(1, 2)[1], node.shape(2, 1)[0]) // 3
    cached = node.shape(past, 5)[3] if node.has(past) else 0
    total = cached if node.attribute("past_present_share_buffer") else cached + length
    return [(batch, length, hidden), (2, batch, heads, total, hidden // heads)]


def _key_and_value(node: Operands, heads: int) -> tuple[Size, Size, Size]:
    """The length of the new keys, and the head sizes of keys and of values, in any packing."""
    if not node.has(1):
        query = node.shape(0)
        head = query[4] if len(query) == 5 else query[2] // (3 * heads)
        return query[1], head, head
    if not node.has(2):
        _, length, _, _, head = node.shape(1, 5)
        return length, head, head
    if 4 in (node.rank(1), node.rank(2)):
        return node.shape(1, 4)[2], node.shape(1, 4)[3], node.shape(2, 4)[3]
    if node.rank(1) is None and node.rank(2) is None:
        return UNKNOWN, UNKNOWN, UNKNOWN
    return node.shape(1, 3)[1], node.shape(1, 3)[2] // heads, node.shape(2, 3)[2] // heads


def _multi_head(node: Operands, past: int) -> list[Sizes]:
    """`past` is the cached keys. The cached values follow, and then how much of a shared cache is filled."""
    heads = node.attribute("num_heads")
    batch, length = node.shape(0, node.rank(0) or 3)[:2]
    new, key_head, value_head = _key_and_value(node, heads)
    # Named sizes do not survive a division by the number of heads.
    hidden = node.shape(2)[2] if node.rank(2) == 3 else value_head * heads
    cached = node.shape(past, 4)[2] if node.has(past) else 0
    if node.has(past) and node.has(past + 2):
        stored, attended = cached, node.value(past + 2) + new
    else:
        stored = attended = cached + new
    return [
        (batch, length, hidden),
        (batch, heads, stored, key_head),
        (batch, heads, stored, value_head),
        (batch, heads, length, attended),
    ]


def _grouped_output(node: Operands) -> Sizes:
    batch, length, width = node.shape(0, 3)
    heads = node.attribute("num_heads")
    shared_heads = node.attribute("kv_num_heads")
    # Without a key, the query holds all three.
    return batch, length, width if node.has(1) else width // (heads + 2 * shared_heads) * heads


def _group_query(node: Operands) -> list[Sizes]:
    batch, length, hidden = output = _grouped_output(node)
    heads = node.attribute("num_heads")
    total = node.value(6)

    def present(past: int) -> Sizes:
        if not node.has(past):
            return batch, node.attribute("kv_num_heads"), total, hidden // heads
        cache = node.shape(past, 4)
        # A cache that was allocated in advance keeps its length.
        stored = cache[2] if node.attribute("sliding_window_cache") else larger(cache[2], total)
        return best_known(batch, cache[0]), node.attribute("kv_num_heads"), stored, cache[3]

    attended = UNKNOWN if node.attribute("sliding_window_cache") else total
    return [output, present(3), present(4), (batch, heads, length, attended)]


def _sparse(node: Operands) -> list[Sizes]:
    return [_grouped_output(node), node.shape(3, 4), node.shape(4, 4)]


def _embedding(node: Operands) -> list[Sizes]:
    batch, length = node.shape(0, 2)
    embedded = (batch, length, node.shape(2, 2)[1])
    return [embedded, (batch,), embedded]


def _rotated_query_and_key(node: Operands) -> list[Sizes]:
    return [node.shape(1, 4), node.shape(3, 4)]


def _position_bias(node: Operands) -> list[Sizes]:
    return [(1, node.shape(0, 2)[1], node.value(1), node.value(2))]


def _vocabulary(node: Operands) -> Size:
    size: int = node.attribute("vocab_size", -1)
    return size if size > 0 else UNKNOWN


def _beam_search(node: Operands) -> list[Sizes]:
    batch, prompt = node.shape(0, node.rank(0) or 2)[:2]
    longest = node.value(1)
    beams = node.value(3)
    returned = node.value(4)
    is_continued = node.attribute("model_type", _DECODER_ONLY) == _DECODER_ONLY
    steps = longest - prompt if is_continued else UNKNOWN
    return [(batch, returned, longest), (batch, returned), (steps, batch, beams, _vocabulary(node))]


def _greedy_search(node: Operands) -> list[Sizes]:
    return [(node.shape(0, 2)[0], node.value(1))]


def _expert_routing(node: Operands) -> list[Sizes]:
    tokens = product(node.shape(0)[:-1])
    return [(tokens, node.shape(1, 1)[0])] * 3


def _branches_mixed(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    branches = node.attribute("num_branches")
    return [with_size(shape, -1, shape[-1] // branches) if branches else with_size(shape, -2)]


RULES: dict[str, KernelRule] = {
    "com.microsoft.Attention": partial(_projected_attention, past=4),
    "com.microsoft.BeamSearch": _beam_search,
    "com.microsoft.DecoderMaskedMultiHeadAttention": partial(_multi_head, past=5),
    "com.microsoft.DecoderMaskedSelfAttention": partial(_projected_attention, past=4),
    "com.microsoft.EmbedLayerNormalization": _embedding,
    "com.microsoft.GemmaRotaryEmbedding": _rotated_query_and_key,
    "com.microsoft.GreedySearch": _greedy_search,
    "com.microsoft.GroupQueryAttention": _group_query,
    "com.microsoft.HyperConnectionPreMix": _branches_mixed,
    "com.microsoft.MoEGroupRouter": _expert_routing,
    "com.microsoft.MultiHeadAttention": partial(_multi_head, past=6),
    "com.microsoft.QAttention": partial(_projected_attention, past=8),
    "com.microsoft.QEmbedLayerNormalization": _embedding,
    "com.microsoft.RelativePositionBias": _position_bias,
    "com.microsoft.Sampling": _greedy_search,
    "com.microsoft.SparseAttention": _sparse,
    "com.microsoft.WhisperBeamSearch": _beam_search,
}
