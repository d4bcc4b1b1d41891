"""The checks that belong to one dialect. `analysis.checks` runs them with those that all dialects share."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphdot.cancel import CancelToken
from graphdot.formats.onnx import checks as onnx
from graphdot.formats.pipelines import triton_checks as triton
from graphdot.formats.tensorflow import checks as tensorflow
from graphdot.ir.model import Dialect, Model
from graphdot.ir.problems import Problem

Check = Callable[[Model, CancelToken], Iterator[Problem]]


class DialectChecks(NamedTuple):
    of_members: Sequence[Check] = ()
    # These judge by what a file lacks, so they wait until no syntax error can be hiding it.
    of_whole_file: Sequence[Check] = ()


CHECKS: dict[Dialect, DialectChecks] = {
    "tensorflow": DialectChecks([tensorflow.check_nodes, tensorflow.check_result_types]),
    "onnx": DialectChecks(
        [onnx.check_members, onnx.check_removed_ops, onnx.check_node_names, onnx.check_recursion],
        [onnx.check_opsets, onnx.check_scopes],
    ),
    "mediapipe": DialectChecks(),
    "triton": DialectChecks(of_whole_file=[triton.check_configuration]),
}
