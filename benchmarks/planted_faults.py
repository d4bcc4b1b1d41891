"""Plants faults in real graphs, and counts how many are found on the right line.

`python -m benchmarks.planted_faults FILE...` prints the counts. Faults are planted in the text that protobuf
prints, by line and without GraphDot's parser. `shape_coverage` does the same for faults of shape and dtype.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graphdot.analysis.analyse import analyse
from graphdot.ir.problems import Problem
from graphdot.reading.document import TextDocument
from graphdot.reading.read import as_text, read_path

# Ops with a fixed number of inputs and one output, in both frameworks, and one attribute that some require.
_PLAIN_OPS = {
    "Add",
    "AddV2",
    "Sub",
    "Mul",
    "MatMul",
    "Relu",
    "Sigmoid",
    "Tanh",
    "BiasAdd",
    "Conv2D",
    "Cast",
    "Div",
}
_PLAIN_OPS |= {"Identity", "Reshape", "Sqrt", "Softmax", "Gather", "Transpose"}
_REQUIRED = 'key: "T"|name: "to"'
_PLANTED_PER_KIND = 5


class Planted(NamedTuple):
    """Lines `first` up to `last` become `text`, and the diagnostic belongs on one of `lines`."""

    first: int
    last: int
    text: list[str]
    lines: range


@dataclass
class _Node:
    """The lines of one node that has no subgraph."""

    lines: list[str]
    start: int
    end: int
    # The line of the message that holds it, which stands for its graph.
    graph: int

    def find(self, pattern: str, depth: int = 1) -> list[int]:
        indent = " " * (_indent(self.lines[self.start]) + 2 * depth)
        return [n for n in range(self.start, self.end) if re.match(f"{indent}(?:{pattern})", self.lines[n])]

    def value(self, pattern: str) -> str:
        return next((self.lines[n].split('"')[1] for n in self.find(pattern)), "")

    @property
    def op(self) -> str:
        return self.value("op: |op_type: ")

    @property
    def inputs(self) -> list[int]:
        return self.find('input: "[^^"]')

    def change(self, line: int, pattern: str, new: str, lines: range | None = None) -> Planted:
        changed = re.sub(pattern, new, self.lines[line], count=1)
        return Planted(line, line + 1, [changed], lines or range(line, line + 1))

    def block_around(self, line: int) -> tuple[int, int]:
        first = max(n for n in self.find("attr") if n < line)
        return first, min(n for n in self.find("}") if n > line) + 1


def _missing_op(node: _Node, others: list[_Node]) -> Planted | None:
    line = node.find("op: |op_type: ")[0]
    return Planted(line, line + 1, [], range(node.start, node.end))


def _duplicate_name(node: _Node, others: list[_Node]) -> Planted | None:
    line = (node.find("output: ") or node.find("name: "))[0] + node.end - node.start
    return Planted(node.end, node.end, node.lines[node.start : node.end], range(line, line + 1))


def _bad_port(node: _Node, others: list[_Node]) -> Planted | None:
    plain = {other.value("name: ") for other in others if other.op in _PLAIN_OPS and other.find("op: ")}
    line = next((n for n in node.inputs if node.lines[n].split('"')[1].partition(":")[0] in plain), None)
    return node.change(line, r'(:\d+)?"$', ':5"') if line else None


def _cycle(node: _Node, others: list[_Node]) -> Planted | None:
    """Feeds the node from one of its own consumers."""
    name = node.value("output: ") or node.value("name: ")
    for other in others:
        if other.op in _PLAIN_OPS and any(other.lines[n].split('"')[1] == name for n in other.inputs):
            fed_by = other.value("output: ") or other.value("name: ")
            both = range(min(node.start, other.start), max(node.end, other.end))
            return node.change(node.inputs[0], '".*"', f'"{fed_by}"', both)
    return None


def _input_count(node: _Node, others: list[_Node]) -> Planted | None:
    line = node.inputs[-1]
    return Planted(line, line, [node.lines[line]], range(line + 1, line + 2))


def _missing_attr(node: _Node, others: list[_Node]) -> Planted | None:
    found, op = node.find(_REQUIRED, 2), node.find("op: |op_type: ")[0]
    return Planted(*node.block_around(found[0]), [], range(op, op + 1)) if found else None


def _bad_attr(node: _Node, others: list[_Node]) -> Planted | None:
    for line in node.find('key: "T"', 2):
        return node.change(line + 2, "type: .*", "i: 3")
    for line in node.find('name: "(?:to|axis)"', 2):
        first, last = node.block_around(line)
        return Planted(line + 1, last - 1, ["f: 0.5 type: FLOAT"], range(first, last))
    return None


def _stale_shape(node: _Node, others: list[_Node]) -> Planted | None:
    for key in node.find('key: "_output_shapes"', 2):
        first, last = node.block_around(key)
        for line in (n for n in range(first, last) if re.search(r"size: \d", node.lines[n])):
            return node.change(line, r"size: ", "size: 7", range(first, last))
    return None


FAULTS: dict[str, Callable[[_Node, list[_Node]], Planted | None]] = {
    "syntax": lambda node, _: Planted(node.end - 1, node.end, [], range(node.start, node.start + 1)),
    "unknown-field": lambda node, _: node.change(node.inputs[0], "input", "inptu"),
    "missing-op": _missing_op,
    "duplicate-name": _duplicate_name,
    "unknown-input": lambda node, _: node.change(node.inputs[0], '"', '"misspelt_'),
    "bad-port": _bad_port,
    "cycle": _cycle,
    "unknown-op": lambda node, _: node.change(node.find("op: |op_type: ")[0], '"$', 'xx"'),
    "input-count": _input_count,
    "missing-attr": _missing_attr,
    "bad-attr": _bad_attr,
    "stale-shape": _stale_shape,
}


class Outcome(NamedTuple):
    code: str
    found: bool
    other_errors: list[str]


def plant_and_check(path: Path, per_kind: int, seed: int = 0) -> Iterator[Outcome]:
    text, rng = as_text(read_path(path)), random.Random(seed)
    sound, lines = TextDocument.parse(text), text.split("\n")
    known = {(problem.code, problem.message) for problem in analyse(sound.model).problems}
    nodes = list(_nodes(lines))
    plain = [node for node in nodes if node.op in _PLAIN_OPS and node.inputs]
    for code, plant in FAULTS.items():
        candidates = (
            plant(node, [o for o in nodes if o.graph == node.graph])
            for node in rng.sample(plain, min(len(plain), 60))
        )
        for _, fault in zip(range(per_kind), filter(None, candidates), strict=False):
            start, end = (sound.text.offset(line, 0) for line in (fault.first, fault.last))
            faulty = sound.edit(start, end, "".join(f"{line}\n" for line in fault.text))
            new = [p for p in analyse(faulty.model).problems if (p.code, p.message) not in known]
            right = [p for p in new if p.code == code and _line(faulty, p) in fault.lines][:1]
            yield Outcome(
                code, bool(right), [p.message for p in new if p.severity == "error" and p not in right]
            )


def _nodes(lines: list[str]) -> Iterator[_Node]:
    opened: list[int] = []
    latest = -1
    for number, line in enumerate(lines):
        if line.endswith("{"):
            opened.append(number)
            latest = number if line.strip() in ("node {", "node_def {") else latest
        elif line.strip() == "}" and opened.pop() == latest:
            yield _Node(lines, latest, number + 1, opened[-1] if opened else -1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _line(document: TextDocument, problem: Problem) -> int:
    return document.text.position(problem.span.start)[0] if problem.span else -1


if __name__ == "__main__":
    outcomes = [
        outcome for path in sys.argv[1:] for outcome in plant_and_check(Path(path), _PLANTED_PER_KIND)
    ]
    print("| Code | Planted | Found on the right line | Other new errors |\n|---|---|---|---|")
    for kind, planted in Counter(outcome.code for outcome in outcomes).items():
        own = [outcome for outcome in outcomes if outcome.code == kind]
        found, others = sum(o.found for o in own), sum(len(o.other_errors) for o in own)
        print(f"| `{kind}` | {planted} | {found} | {others} |")
