"""A run's findings in words, for the terminal and the editor alike."""

from collections.abc import Iterator

from graphdot.analysis.runs.result import DifferenceJson, NodeJson, RunJson, TensorJson
from graphdot.ir.overlay import Mark
from graphdot.ir.types import ValueType, format_shape
from graphdot.text.numbers import number_text, seconds_text
from graphdot.text.wording import printable, quoted


def findings(run: RunJson) -> Iterator[Mark]:
    if failure := run["failure"]:
        yield Mark("run-failure", failure["node"], f"The run fails: {printable(failure['message'])}")
    if birth := run["firstNonFinite"]:
        source = birth.get("source")
        how = f"enters here from {quoted(source)}" if source else "is born here"
        yield Mark(
            "non-finite",
            birth["node"],
            f"{birth.get('kind', 'A value that is not finite')} {how}, and reaches an output",
        )
    if parting := run["firstDivergence"]:
        yield Mark("divergence", parting["node"], f"The models part here: {difference_text(parting)}")


def type_text(tensor: TensorJson) -> str:
    return ValueType(tensor["dtype"], None if tensor["shape"] is None else tuple(tensor["shape"])).describe()


def statistics_text(tensor: TensorJson) -> str:
    """`-1.5 to 2, mean 0.1, 3 not finite`"""
    low, high, mean = tensor["min"], tensor["max"], tensor["mean"]
    parts = []
    if low is not None and high is not None:
        parts.append(number_text(low) if low == high else f"{number_text(low)} to {number_text(high)}")
        if low != high and mean is not None:
            parts.append(f"mean {number_text(mean)}")
    if tensor["nonFinite"]:
        parts.append(f"{tensor['nonFinite']:,} not finite")
    return ", ".join(parts)


def difference_text(difference: DifferenceJson) -> str:
    if "otherShape" in difference:
        return f"the other's shape is {format_shape(tuple(difference['otherShape']))}"
    relative = f"relative error {difference['relativeError']:.3g}, " if "relativeError" in difference else ""
    text = f"{relative}largest {difference['maxError']:.3g}, cosine {difference['cosine']:.6g}"
    unlike = difference.get("unlikeNonFinite")
    return f"{unlike:,} values are not finite in one model only" if unlike else text


def time_text(node: NodeJson) -> str:
    if "fusedInto" in node:
        return f"fused into {printable(node['fusedInto'])}"
    if not node["seconds"]:
        return "none of its own"
    return seconds_text(node["seconds"]) + (f" as {printable(node['kernel'])}" if "kernel" in node else "")
