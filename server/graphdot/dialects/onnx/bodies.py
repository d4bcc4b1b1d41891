"""How many inputs and outputs the subgraphs of ONNX's control-flow ops must have."""

from collections.abc import Mapping

# Before this opset, Scan had one more input, which its body does not get.
_FIRST_PLAIN_SCAN = 9


def body_counts(op: str, opset: int, inputs: int, outputs: int) -> Mapping[str, tuple[int, int]]:
    """By attribute, for a node with this many inputs and outputs."""
    match op:
        case "If":
            return dict.fromkeys(("then_branch", "else_branch"), (0, outputs))
        case "Loop":
            # The body gives the condition too.
            return {"body": (inputs, outputs + 1)}
        case "Scan":
            return {"body": (inputs - (opset < _FIRST_PLAIN_SCAN), outputs)}
        case "SequenceMap":
            return {"body": (inputs, outputs)}
    return {}
