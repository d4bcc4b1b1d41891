"""The ops of a model that LiteRT lacks: Flex ops, custom ops, and builtin ones that are too new."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

from graphdot.cancel import CancelToken
from graphdot.dialects.base import LoadCheck
from graphdot.dialects.tflite.flex import is_flex
from graphdot.dialects.tflite.members import Operator
from graphdot.dialects.tflite.running.runtime import LITERT
from graphdot.ir.analysis import Analysis
from graphdot.ir.problems import Problem, problem_at
from graphdot.limits import LOAD_CHECK_SECONDS
from graphdot.runtimes.host import Host
from graphdot.text.wording import cut, quoted
from graphdot.workers.supervisor import WorkerCrash

# No op has had so many versions.
_HIGHEST_VERSION = 64
_LONGEST = 200


def refusals(analysis: Analysis, host: Host, cancel: CancelToken) -> Iterator[Problem]:
    ask = functools.partial(host.call, deadline=LOAD_CHECK_SECONDS, cancel=cancel)
    title = ask("version")

    @functools.cache
    def lack(op: str, is_custom: bool, version: int) -> str:
        if not is_custom:
            newest = ask("newest_version", op, min(version, _HIGHEST_VERSION))
            older = f"has {op} up to version {newest}, and this is version {version}; upgrade it"
            return "" if newest == version else older if newest else f"has no kernel for {op}"
        try:
            if ask("has_custom_op", op):
                return ""
        except WorkerCrash:
            # Only a kernel that is there can trip over a node without inputs.
            return ""
        if is_flex(op):
            return f"needs the Flex delegate for {quoted(op)}, which is one of TensorFlow's own ops"
        return f"has no custom op {quoted(op)}; register its kernel or its delegate"

    model = analysis.model
    lacks_builtin = False
    for graph in model.graphs:
        for node in graph.nodes:
            assert isinstance(node, Operator)
            stated = node.attributes.get("op_version")
            version = stated.value if stated and isinstance(stated.value, int) else 1
            if node.op and (lacking := lack(node.op, node.is_custom, version)):
                lacks_builtin |= not node.is_custom
                yield problem_at(graph, node, "unsupported-op", f"{title} {lacking}", "op")
    if (
        model.path
        and model.source
        and not lacks_builtin
        and (said := ask("opening_refusal", str(model.path)))
    ):
        # It repeats its complaint for each tensor, with nothing in between.
        first = " ".join(re.sub(r"(?<=\w\.)(?=[A-Za-z])", " ", said).split())
        yield Problem("runtime-refusal", "error", f"{title} refuses the model: {cut(first, _LONGEST)}")


LOAD_CHECK = LoadCheck(replace(LITERT, module=f"{__package__}.worker"), refusals)
