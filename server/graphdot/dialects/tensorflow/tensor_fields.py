"""Where a TensorProto lists the elements of each dtype."""

from graphdot.dialects.tensorflow.values import read_tensor
from graphdot.protobuf.tensors import Listing, TensorFields

_IN_INT = {"int32": "i", "int16": "h", "int8": "b", "uint16": "H", "uint8": "B"}

TENSOR_FIELDS = TensorFields(
    "tensor_content",
    {
        "float32": Listing("float_val", "f"),
        "float64": Listing("double_val", "d"),
        "int64": Listing("int64_val", "q"),
        "uint32": Listing("uint32_val", "I"),
        "uint64": Listing("uint64_val", "Q"),
        "bool": Listing("bool_val", "?"),
        **{dtype: Listing("int_val", code) for dtype, code in _IN_INT.items()},
        **dict.fromkeys(("float16", "bfloat16"), Listing("half_val", "H")),
    },
    lambda tensor: read_tensor(tensor).type,
)
