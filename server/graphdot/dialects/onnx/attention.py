"""Where ONNX's and ONNX Runtime's attention ops keep the sizes that their FLOPs depend on."""

import math

from graphdot.dialects.formulas import attention_flops
from graphdot.ir.cost_rule import Application, CostRule
from graphdot.ir.count import Count


def standard(op: Application) -> Count:
    """The heads are an axis of their own, or else part of the last."""
    query = op.input()
    heads = op.attribute("q_num_heads") if len(query) == 3 else 1
    keys = op.input(1)[-2] + _cached(op, 4)
    return attention_flops(math.prod(query[:-1]) * heads, keys, math.prod(query), math.prod(op.output()))


def with_projections(past_slot: int) -> CostRule:
    """One product makes the queries, keys and values from the input."""

    def rule(op: Application) -> Count:
        (batch, length, _), weights, output = op.input(), op.input(1), op.output()
        tokens = batch * length
        query_size = (weights[1] - output[-1]) // 2
        keys = _cached(op, past_slot) + (0 if op.attribute("past_present_share_buffer", 0) else length)
        rows = tokens * op.attribute("num_heads")
        projections = 2 * tokens * math.prod(weights)
        return projections + attention_flops(rows, keys, tokens * query_size, math.prod(output))

    return rule


def multi_head(past_slot: int) -> CostRule:
    """Two inputs after the past keys comes their length, if the present ones are written among them."""

    def rule(op: Application) -> Count:
        query = op.input()
        output = op.output()
        heads = op.attribute("num_heads")
        tokens = math.prod(output[:-1])
        # Without keys, the query holds them and the values too.
        key = op.input(1) if op.has(1) else query
        query_elements = math.prod(query) if op.has(1) else math.prod(output)
        if len(key) == 4:
            # They are an encoder's, cached whole.
            keys = key[2]
        else:
            shares_buffer = op.has(past_slot) and op.has(past_slot + 2)
            keys = _cached(op, past_slot) + (0 if shares_buffer else key[1])
        return attention_flops(tokens * heads, keys, query_elements, math.prod(output))

    return rule


def group_query(op: Application) -> Count:
    """Heads that share their keys save memory, but no work."""
    output = op.output()
    present = op.outputs[1] if len(op.outputs) > 1 else None
    keys = present[-2] if present else _cached(op, 3) + op.input(1 if op.has(1) else 0)[1]
    rows = math.prod(output[:-1]) * op.attribute("num_heads")
    return attention_flops(rows, keys, math.prod(output), math.prod(output))


def linear(op: Application) -> Count:
    """Each token adds an outer product to its head's state, and each query reads that with a product."""
    key_size: Count = op.input()[-1] // op.attribute("q_num_heads")
    update = op.attribute("update_rule", "gated_delta")
    # A gate decays the state, and the delta rule reads it once more.
    per_state: int = 2 + ("gated" in update) + 2 * ("delta" in update)
    return key_size * (per_state * math.prod(op.input(2)) + 2 * math.prod(op.output()))


def _cached(op: Application, slot: int) -> Count:
    return op.input(slot)[-2] if op.has(slot) else 0
