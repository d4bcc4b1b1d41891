"""Why ONNX Runtime would refuse a model.

The runtime loads the model without its weights, which gives its verdict and its first reason. After a
refusal it gets the header, and then each kind of node alone, which gives the other reasons.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from graphdot.cancel import CancelToken
from graphdot.dialects.base import LoadCheck
from graphdot.dialects.onnx.external import external_tensors
from graphdot.dialects.onnx.external_checks import missing_files
from graphdot.dialects.onnx.loading import messages, probes
from graphdot.dialects.onnx.loading.registry import Registry
from graphdot.dialects.onnx.running.runtime import ONNX_RUNTIME
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.problems import Problem, problem_at
from graphdot.limits import LOAD_CHECK_SECONDS
from graphdot.runtimes.host import Host
from graphdot.workers.supervisor import WorkerCrash

# Every version of the runtime takes these.
_PLAIN_IR, _PLAIN_OPSET = 7, 13
# No opset is this high, so the search for the runtime's newest starts here at most.
_HIGHEST_VERSION = 64
# A tensor with more elements than this is no list of sizes, axes or scales.
_MOST_SIZES = 64


def refusals(analysis: Analysis, host: Host, cancel: CancelToken) -> Iterator[Problem]:
    yield from _missing_weights(analysis.model)
    yield from _Questions(analysis, host, cancel).refusals()


LOAD_CHECK = LoadCheck(replace(ONNX_RUNTIME, module=f"{__package__}.worker"), refusals)


class _Questions:
    def __init__(self, analysis: Analysis, host: Host, cancel: CancelToken) -> None:
        self._analysis = analysis
        self._model = analysis.model
        self._call = functools.partial(host.call, deadline=LOAD_CHECK_SECONDS, cancel=cancel)
        self._title: str = self._call("version")
        self._cancel = cancel
        # Those of the model, lowered to what the runtime takes.
        self._ir_version: int = getattr(self._model.proto, "ir_version", 0)
        self._opsets = dict(self._model.main.body.versions)

    def refusals(self) -> Iterator[Problem]:
        if not hasattr(self._model.proto, "graph"):
            yield Problem(
                "runtime-refusal", "error", f"{self._title} loads a model, and this is a bare graph"
            )
            return
        said = self._ask([probes.without_weights(self._model).SerializeToString()], optimize=True)[0]
        yield from self._of_external_sizes()
        if not said:
            return
        of_header, of_nodes = list(self._of_header()), list(self._of_nodes())
        yield from of_header + of_nodes
        graph, node = self._named(said)
        is_explained = of_header or (of_nodes and (node is None or any(p.member is node for p in of_nodes)))
        if not is_explained:
            code = "unsupported-op" if messages.is_missing_kernel(said) else "runtime-refusal"
            message = f"{self._title} refuses {'it' if node else 'the model'}: {messages.cause(said)}"
            yield _refusal(graph, node, code, message)

    def _ask(self, models: Sequence[bytes], *, optimize: bool = False) -> list[str]:
        try:
            return list(self._call("refusals", list(models), optimize))
        except WorkerCrash:
            if len(models) == 1:
                return ["its process crashes while it loads"]
            return self._ask(models[: len(models) // 2]) + self._ask(models[len(models) // 2 :])

    def _of_external_sizes(self) -> Iterator[Problem]:
        """It infers shapes before it opens any file, so the sizes of a Reshape must lie in the model."""
        held = [member for tensors in external_tensors(self._model).values() for _, member, _ in tensors]
        small = {
            member.name
            for member in held
            if member.constant and (member.constant.type.size or 0) <= _MOST_SIZES
        }
        said = self._ask([probes.without_weights(self._model, small).SerializeToString()])[0] if small else ""
        if messages.needs_external_values(said):
            graph, node = self._named(said)
            message = (
                f"{self._title} needs the values of a small constant to infer shapes, and they are in an"
                " external file; save the model with a size_threshold of 1024"
            )
            yield _refusal(graph, node, "runtime-refusal", message)

    def _of_header(self) -> Iterator[Problem]:
        plain = {"": _PLAIN_OPSET}
        tried = range(min(self._ir_version, _HIGHEST_VERSION), _PLAIN_IR - 1, -1)
        newest = self._first_taken({version: (version, plain) for version in tried})
        if newest and newest != self._ir_version:
            message = f"{self._title} reads IR versions up to {newest}, and the model has {self._ir_version}"
            yield Problem("runtime-refusal", "error", f"{message}; upgrade it, or lower ir_version")
            self._ir_version = newest
        for domain, stated in self._opsets.items():
            tried = range(min(stated, _HIGHEST_VERSION), 0, -1)
            headers = {version: (_PLAIN_IR, plain | {domain: version}) for version in (stated, *tried)}
            if (newest := self._first_taken(headers)) and newest != stated:
                message = f"{self._title} has {domain or 'ai.onnx'} up to opset {newest}"
                yield Problem("unsupported-op", "error", f"{message}, and the model imports {stated}")
                self._opsets[domain] = newest

    def _first_taken(self, headers: Mapping[int, tuple[int, Mapping[str, int]]]) -> int | None:
        for version, header in headers.items():
            if not self._ask([probes.empty_model(*header).SerializeToString()])[0]:
                return version
        return None

    def _of_nodes(self) -> Iterator[Problem]:
        registry = Registry(*self._call("registry"))
        alone: dict[bytes, list[tuple[Graph, Node]]] = {}
        for graph, node in _loaded_nodes(self._model):
            self._cancel.check()
            opsets = {**graph.body.versions, **self._opsets}
            if missing := registry.missing_op(node, opsets.get(node.domain)):
                yield problem_at(graph, node, "unsupported-op", f"{self._title} {missing}", "op")
            elif probe := probes.one_node(self._analysis, graph, node, self._ir_version, opsets):
                alone.setdefault(probe, []).append((graph, node))
            # A standard op without a kernel may be a function of others.
            elif node.domain and not registry.has_kernel(node):
                yield self._without_kernel(registry, graph, node)
        for said, nodes in zip(self._ask(list(alone)), alone.values(), strict=True):
            for graph, node in nodes if said else ():
                if messages.is_missing_kernel(said):
                    yield self._without_kernel(registry, graph, node)
                elif not messages.needs_more_than_types(said):
                    message = f"{self._title} refuses it: {messages.cause(said)}"
                    yield problem_at(graph, node, "runtime-refusal", message)

    def _without_kernel(self, registry: Registry, graph: Graph, node: Node) -> Problem:
        values = [*map(graph.resolve, node.refs), *(Value(graph, node, n) for n in range(len(node.defines)))]
        dtypes = list(filter(None, dict.fromkeys(self._analysis.type_of(value).dtype for value in values)))
        missing = registry.missing_kernel(node, self._opsets.get(node.domain), dtypes)
        return problem_at(graph, node, "unsupported-op", f"{self._title} {missing}", "op")

    def _named(self, said: str) -> tuple[Graph, Node | None]:
        name = messages.named_node(said)
        found = (
            (graph, node)
            for graph in self._model.graphs
            for node in graph.nodes
            if name == (node.name or probes.made_up_name(node.defines))
        )
        return next(found, (self._model.main, None)) if name else (self._model.main, None)


def _refusal(graph: Graph, node: Node | None, code: str, message: str) -> Problem:
    return problem_at(graph, node, code, message) if node else Problem(code, "error", message)


def _loaded_nodes(model: Model) -> Iterator[tuple[Graph, Node]]:
    """Those that need a kernel. The runtime inlines calls, and makes a weight of each Constant."""
    graphs = {model.main: None}
    pending = [model.main]
    for graph in pending:
        for node in graph.nodes:
            pending += [body for _, body in node.runs(graph) if body not in graphs]
            graphs.update(dict.fromkeys(body for _, body in node.runs(graph)))
            if node.op and not (node.info.is_literal or node.function(graph)):
                yield graph, node


def _missing_weights(model: Model) -> Iterator[Problem]:
    """The runtime drops a weight that nothing reads before it looks for its file."""
    read = {
        location: used
        for location, tensors in external_tensors(model).items()
        if (used := [(graph, member, at) for graph, member, at in tensors if _is_read(graph, member)])
    }
    return (replace(problem, severity="error") for problem in missing_files(model, read))


def _is_read(graph: Graph, member: Member) -> bool:
    users = (user for symbol in member.defines for user in graph.users(symbol))
    return any(isinstance(user, Node) or user.what == "output" for user in users)
