"""Checks that the files which hold a model's weights are there."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.onnx.external import external_file, external_tensors
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem, problem_at
from graphdot.text.wording import counted, quoted

# A model saved with a file for each tensor would otherwise get hundreds of warnings.
_REPORTED_EACH = 3


def check_external_data(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    complaints = []
    for location, tensors in external_tensors(model).items() if model.path else ():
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
