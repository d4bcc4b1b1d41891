"""Flex ops, which are TensorFlow's own. That dialect is loaded only for a model that has one."""

from collections.abc import Mapping

from graphdot.ir.attributes import Attribute
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import OpSignature

_PREFIX = "Flex"


def is_flex(custom_code: str) -> bool:
    return custom_code.startswith(_PREFIX)


def op_info(custom_code: str) -> OpInfo:
    from graphdot.dialects.tensorflow.info import op_info

    return op_info(custom_code.removeprefix(_PREFIX))


def find_signature(custom_code: str) -> OpSignature | None:
    from graphdot.dialects.tensorflow.signatures import find_signature

    return find_signature(custom_code.removeprefix(_PREFIX))


def read_attributes(node_def: bytes) -> Mapping[str, Attribute] | None:
    """Those of a serialized NodeDef; None if it is damaged."""
    from google.protobuf.message import DecodeError

    from graphdot.dialects.tensorflow.schema import message_type
    from graphdot.dialects.tensorflow.values import read_attributes

    try:
        return read_attributes(message_type("tensorflow.NodeDef").new.FromString(node_def).attr)
    except DecodeError:
        return None


def hazard(custom_code: str) -> str:
    from graphdot.dialects.tensorflow.running.hazards import hazard

    return hazard(custom_code.removeprefix(_PREFIX))
