"""Checks that the files which hold a model's weights are there."""

from collections.abc import Iterator, Mapping, Sequence

from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.onnx.external import external_file, external_tensors
from graphdot.ir.attributes import Payload
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.problems import Problem, problem_at
from graphdot.text.wording import counted, quoted

# A model saved with a file for each tensor would otherwise get hundreds of warnings.
_REPORTED_EACH = 3


def check_external_data(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    return missing_files(model, external_tensors(model), cancel)


def missing_files(
    model: Model,
    by_location: Mapping[str, Sequence[tuple[Graph, Member, Payload]]],
    cancel: CancelToken = NEVER,
) -> Iterator[Problem]:
    complaints = []
    for location, tensors in by_location.items() if model.path else ():
        cancel.check()
        needed = max(payload.offset + max(payload.length, 0) for _, _, payload in tensors)
        if complaint := _complaint(model, location, needed):
            message = (
                f"the file {quoted(location)}, which holds {counted(len(tensors), 'tensor')}, {complaint}"
            )
            complaints.append((tensors[0], message))
    if len(complaints) > _REPORTED_EACH:
        complaints = [(complaints[0][0], f"{complaints[0][1]}; likewise {len(complaints) - 1:,} more files")]
    for (graph, member, _), message in complaints:
        yield problem_at(graph, member, "missing-external-data", message)


def _complaint(model: Model, location: str, needed: int) -> str:
    path = external_file(model, location)
    if path is None:
        return "lies outside the model's folder, and is not followed"
    try:
        size = path.stat().st_size
    except OSError:
        return "is missing; put it beside the model"
    return f"has {size:,} bytes where {needed:,} are needed; download it again" if size < needed else ""
