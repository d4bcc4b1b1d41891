"""The kinds of op that most dialects have, and the making of a dialect's table from them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from graphdot.dialects.formulas import SOFTMAX_FLOPS, per_input, per_output, reduction
from graphdot.ir.cost_rule import CostRule, ParameterRule, free
from graphdot.ir.op_info import OpInfo

# The op types, with white space between them, and what each of them is.
OpRow = tuple[str, OpInfo]

# For each element.
LAYER_NORMALIZATION_FLOPS = 7

LITERAL = OpInfo("data", cost=free, is_literal=True)
GENERATOR = OpInfo("data", cost=free, generates=True, is_foldable=True, sizing="values")
PASS_THROUGH = OpInfo(cost=free, passes_through=True, is_foldable=True)
# It moves or converts values, and has no other role.
MOVE = OpInfo(cost=free)
SHAPE_READER = OpInfo("shape", cost=free, reads_shape=True)
SELECTION = OpInfo("shape", cost=free, selects=True, is_foldable=True, sizing="resized")
REARRANGEMENT = OpInfo("shape", cost=free, is_foldable=True)
RESHAPE = replace(REARRANGEMENT, sizing="elements")
# It joins, splits or repeats tensors along an axis.
CONCATENATION = replace(REARRANGEMENT, sizing="resized")
RANGE = replace(REARRANGEMENT, sizing="values")
# It moves values to other places, as a step of the model even where they are constant.
PLACEMENT = OpInfo("shape", cost=free)
PADDING = replace(PLACEMENT, sizing="resized")
# The values of its inputs decide the size of its output.
SEARCH = OpInfo(sizing="values")
TOP_K = OpInfo("pooling", sizing="values")
ARITHMETIC = OpInfo("arithmetic", cost=per_output(1), is_elementwise=True, is_foldable=True)
ACTIVATION = OpInfo("activation", cost=per_output(1), is_elementwise=True)
SOFTMAX = OpInfo("activation", cost=per_input(SOFTMAX_FLOPS))
REDUCTION = OpInfo("pooling", cost=reduction(), is_foldable=True)
# Its second and third inputs are a scale and a zero point, or a range.
QUANTIZATION = OpInfo("quantization", cost=per_output(2), is_foldable=True, settings=(1, 2))
BATCH_NORMALIZATION = OpInfo("normalization", cost=per_output(2))
RMS_NORMALIZATION = OpInfo("normalization", cost=per_output(4))
LAYER_NORMALIZATION = OpInfo("normalization", cost=per_output(LAYER_NORMALIZATION_FLOPS))
CALL = OpInfo("control", control="call")
BRANCH = OpInfo("control", control="branch")
LOOP = OpInfo("control", control="loop")


def layer(
    cost: CostRule | None,
    settings: tuple[int, ...] = (),
    quantized: Mapping[int, ParameterRule] | None = None,
) -> OpInfo:
    return OpInfo("layer", cost=cost, settings=settings, quantized=quantized or {})


def op_table(rows: Iterable[OpRow], telling: Mapping[str, tuple[object, ...]]) -> dict[str, OpInfo]:
    """By op type. `telling` are the dialect's attributes that pictures show; see `OpInfo.telling`."""
    table: dict[str, OpInfo] = {}
    for names, kind in rows:
        is_familiar = kind.category != "other" or kind.passes_through
        info = replace(kind, telling=telling, shows_plain_attributes=not is_familiar)
        for name in names.split():
            assert name not in table, f"{name} is listed twice"
            table[name] = info
    return table
