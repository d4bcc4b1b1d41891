"""Core ML's message types, from the shipped descriptors."""

from importlib.resources import files

from graphdot.protobuf.schema import Schema, message_type, register

__all__ = ["TENSOR_VALUE", "VALUE_TYPE", "WEIGHT_PARAMS", "message_type"]

_PACKAGE = "CoreML.Specification"
WEIGHT_PARAMS = f"{_PACKAGE}.WeightParams"
TENSOR_VALUE = f"{_PACKAGE}.MILSpec.TensorValue"
VALUE_TYPE = f"{_PACKAGE}.MILSpec.ValueType"

register(
    Schema(
        files(__package__).joinpath("schema.binpb").read_bytes(),
        payloads={
            WEIGHT_PARAMS: frozenset({"floatValue", "float16Value", "rawValue", "int8RawValue"}),
            TENSOR_VALUE: frozenset({"floats", "ints", "bools", "longInts", "doubles", "bytes"}),
        },
        nodes={
            f"{_PACKAGE}.MILSpec.Block": "operations",
            **{f"{_PACKAGE}.NeuralNetwork{kind}": "layers" for kind in ("", "Classifier", "Regressor")},
        },
        leading_to_nodes={},
    )
)
