"""`tf.strings`, and the ragged tensors that its functions give. A ragged axis is a free size."""

from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, Rule, table, typed
from graphdot.dialects.keras.operation_rules import RULES as COMMON
from graphdot.dialects.keras.operation_rules import same
from graphdot.dialects.keras.tensorflow_rules.numerics import of_all_inputs
from graphdot.inference.size_rules import Unknown


def _parted(dtype: str) -> Rule:
    return lambda call: [Known((*call.shape(), None), dtype)]


def _dense(call: Call) -> Sequence[Known]:
    args, kwargs = call.option("args", []), call.option("kwargs", {})
    wanted = kwargs.get("shape") or next(iter(args[2:]), None)
    if wanted is None:
        return same(call)
    pairs = zip(call.shape(len(wanted)), wanted, strict=True)
    return [Known(tuple(size if type(size) is int else own for own, size in pairs))]


def _from_tensor(call: Call) -> Sequence[Known]:
    """With lengths or a padding, it would cut the rows."""
    if len(call.inputs) > 1 or {"lengths", "padding"} & call.option("kwargs", {}).keys():
        raise Unknown
    return [Known(call.inputs[0][1].shape)]


RULES = table(
    {
        """lower upper strip regex_replace substr unicode_transcode decode_base64 encode_base64 StringLower
        StringUpper StringStrip StaticRegexReplace""": same,
        "as_string": typed(same, "string"),
        "length unicode_script StringLength": typed(same, "int32"),
        "regex_full_match StaticRegexFullMatch": typed(same, "bool"),
        """to_hash_bucket to_hash_bucket_fast to_hash_bucket_strong StringToHashBucket StringToHashBucketFast
        StringToHashBucketStrong""": typed(same, "int64"),
        "to_number StringToNumber": lambda call: [Known(call.shape(), call.option("out_type", "float32"))],
        "join StringJoin": of_all_inputs,
        "reduce_join": COMMON["Sum"],
        "format StringFormat": lambda _: [Known((), "string")],
        "strings.split bytes_split unicode_split": _parted("string"),
        "unicode_decode": _parted("int32"),
        "ngrams": lambda call: [Known((*call.shape()[:-1], None))],
        "from_tensor": _from_tensor,
        "to_tensor": _dense,
        "to_sparse to_dense": same,
        "row_lengths": lambda call: [Known(call.shape()[:1], "int64")],
    }
)
