"""The options that each builtin op takes. The schema has their tables, but does not tie them to ops."""

from graphdot.dialects.tflite.flatbuffer import Table
from graphdot.dialects.tflite.options import builtin_attributes
from graphdot.dialects.tflite.schema import TABLES
from graphdot.ir.signature import AttributeSpec

# Most tables have their op's name.
_BY_NAME = {name.removesuffix("Options").upper(): name for name in TABLES if name.endswith("Options")}
_SHARED = {
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "ReducerOptions": "MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD",
    "RandomOptions": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
    "L2NormOptions": "L2_NORMALIZATION",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}
_BY_OP = {op: table for table, ops in _SHARED.items() for op in ops.split()}


def option_specs(op: str) -> dict[str, AttributeSpec]:
    """Those with a single value. A FlatBuffer may leave out any field, so none is required."""
    table = _BY_OP.get(op) or _BY_NAME.get(op.replace("_", ""))
    if table is None:
        return {}
    specs = {}
    for name, default in builtin_attributes(Table(table), subgraph_names=[""]).items():
        if not default.is_list:
            shown = None if default.kind == "function" else default
            specs[name] = AttributeSpec(name, default.kind, required=False, default=shown)
    return specs
