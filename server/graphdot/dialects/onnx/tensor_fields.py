"""Where a TensorProto lists the elements of each dtype."""

from graphdot.dialects.onnx.values import read_tensor
from graphdot.protobuf.tensors import Listing, TensorFields

_IN_INT32 = {"int32": "i", "int16": "h", "int8": "b", "uint16": "H", "uint8": "B", "bool": "B"}

TENSOR_FIELDS = TensorFields(
    "raw_data",
    {
        "float32": Listing("float_data", "f"),
        "float64": Listing("double_data", "d"),
        "int64": Listing("int64_data", "q"),
        "uint32": Listing("uint64_data", "I"),
        "uint64": Listing("uint64_data", "Q"),
        **{dtype: Listing("int32_data", code) for dtype, code in _IN_INT32.items()},
        **dict.fromkeys(("float16", "bfloat16"), Listing("int32_data", "H")),
    },
    lambda tensor: read_tensor(tensor).type,
)
