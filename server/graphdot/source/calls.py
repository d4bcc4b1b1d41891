"""What a line of Python computes, each time that it runs."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Value
from graphdot.ir.types import ValueType
from graphdot.source.records import RecordedLine, Use
from graphdot.view.folding import Origin
from graphdot.view.model_view import ModelView

# The nodes of one run of a line, in order.
Call = Sequence[Use]

_DEFAULT_VIEW = RenderOptions.from_python()
_LIST_MEMBER = re.compile(r"(.*\.)?\d+")
# Tensor methods, and ops alike, of which two in a row become one.
_MERGED = (("transpose", "permute"), ("view", "reshape", "flatten", "squeeze"))
_LAST_METHOD = re.compile(r"\.(\w+)\((?:[^()]|\([^()]*\))*\)(?:\.contiguous\(\))?$")
_UNPACKING = re.compile(r"\(?\w+,")
# No tensor has more dimensions, so a longer list of integers is no shape.
_LONGEST_SHAPE = 8


def calls_of(line: RecordedLine, *, is_in_loop: bool) -> list[Call]:
    """A trace tells the runs of a function apart, but not the turns of a loop. Those show as repeats."""
    invocations: dict[Hashable, list[Use]] = {}
    for use in line.uses:
        invocations.setdefault(use.invocation, []).append(use)
    return [
        turn
        for uses in invocations.values()
        for call in _by_member(uses)
        for turn in _turns(call, is_in_loop)
    ]


def results_of(analysis: Analysis, call: Call) -> tuple[ValueType, ...]:
    """The types of what the call makes and does not itself use up. Sizes, as of `x.shape`, are left out."""
    graph = call[0].graph
    read = {symbol for use in call for symbol in use.node.uses}
    ends = [
        Value(graph, use.node, port)
        for use in call
        for port in range(len(analysis.output_types(graph, use.node)))
        if use.node.output_name(port) and Value(graph, use.node, port).symbol not in read
    ]
    used = [value for value in ends if next(iter(graph.users(value.symbol)), None)] or ends
    model_view = ModelView(analysis.model, _DEFAULT_VIEW)
    # An exporter may share a mask or a size that this line made on the way with later ones.
    data = [value for value in used if model_view.origin(value) == Origin.DATA]
    tensors = data or [value for value in used if not _is_size(analysis.type_of(value))]
    return tuple(map(analysis.type_of, tensors))


def lost_its_end(code: str, call: Call) -> bool:
    """Whether an optimizer merged the line's last step, such as `.transpose(1, 2)`, into a later line's.

    What is left of the line then has another shape than Python's value had.
    """
    # Unpacking, as in `q, k = ...`, is a further step, which nothing is merged across.
    method = None if _UNPACKING.match(code) else _LAST_METHOD.search(code)
    family = next((words for words in _MERGED if method and any(word in method[1] for word in words)), None)
    ops = [use.node.op.lower() for use in reversed(call)]
    last = next((words for op in ops for words in _MERGED if any(word in op for word in words)), None)
    return family is not None and family != last


def _is_size(of_type: ValueType) -> bool:
    is_short = of_type.size is not None and len(of_type.shape or ()) <= 1 and of_type.size <= _LONGEST_SHAPE
    return is_short and (of_type.dtype in ("int32", "int64", "bool") or of_type.shape == ())


def _by_member(uses: Call) -> Iterator[Call]:
    """Going from `blocks.0` to `blocks.1` starts another call."""
    called: dict[str, str] = {}
    start = 0
    for at, use in enumerate(uses):
        member = _LIST_MEMBER.fullmatch(use.callee)
        if member and called.setdefault(member[1], use.callee) != use.callee:
            yield uses[start:at]
            called, start = {member[1]: use.callee}, at
    yield uses[start:]


def _turns(call: Call, is_in_loop: bool) -> list[Call]:
    numbered = groupby(enumerate(call), key=lambda pair: pair[1].order - pair[0])
    stretches: list[Call] = [[use for _, use in stretch] for _, stretch in numbered]
    if len({_ops(stretch) for stretch in stretches}) > 1:
        # The first turn may have made a constant that the others share.
        is_alike = len({stretch[-1].node.op for stretch in stretches}) == 1
        return stretches if is_in_loop and is_alike else [call]
    # Without a loop, `a + b + c` repeats too.
    if not is_in_loop or len(stretches) > 1 or any(_LIST_MEMBER.fullmatch(use.callee) for use in call):
        return stretches
    steps = [(use.node.op, use.node.scope, use.node.source) for use in call]
    period = next(n for n in range(1, len(call) + 1) if len(call) % n == 0 and steps[n:] == steps[:-n])
    return [call[start : start + period] for start in range(0, len(call), period)]


def _ops(call: Call) -> tuple[str, ...]:
    return tuple(use.node.op for use in call)
