"""OpenCV-style graphs: TensorFlow text whose weights stay in a frozen .pb beside it."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.members import Member, Node

# Ops whose inputs after the first are weights.
_WEIGHTED_OPS = frozenset(
    {"Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput", "MatMul", "BiasAdd"}
    | {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}
)
# A folder of hundreds of models is not searched to its end.
_MAX_CANDIDATES = 24
_SAMPLED_LAYERS = 16


def find_companion(model: Model, setting: str, read: Callable[[Path], Model]) -> Model | None:
    """The file that defines its missing weights, if it lacks any and there is one."""
    if model.path and (missing := _missing_weights(model)):
        return _best(_candidates(model.path, setting), missing, read)
    return None


def lacks_companion(model: Model) -> bool:
    """Whether the weights were left out on purpose, and no file was found that has them.

    A single missing weight is more likely a slip.
    """
    return model.companion is None and len(_missing_weights(model)) > 1


def may_be_weight(member: Member, slot: int) -> bool:
    """Whether this input could be a constant in a companion, rather than the output of a layer."""
    return isinstance(member, Node) and (
        slot > 0 or (len(member.inputs) > 1 and member.op not in _WEIGHTED_OPS)
    )


def _missing_weights(model: Model) -> set[str]:
    """The undefined names that layers take as weights, provided that at least half of the layers do so."""
    if model.format != "tf-graphdef" or model.text is None:
        return set()
    graph = model.main
    # This runs before the first hover, and most graphs show within a few layers that they lack nothing.
    first = (node for segment, _ in graph.body.segments for node in segment.nodes if node.op in _WEIGHTED_OPS)
    if all(graph.definition(name) for node in islice(first, _SAMPLED_LAYERS) for name in node.uses[1:]):
        return set()
    undefined = set(graph.body.captured)
    layers = [node for node in graph.nodes if node.op in _WEIGHTED_OPS]
    lacking = [names for node in layers if (names := undefined.intersection(node.uses[1:]))]
    return set().union(*lacking) if 2 * len(lacking) >= len(layers) else set()


def _candidates(path: Path, setting: str) -> list[Path]:
    if setting:
        return [path.parent / Path(setting).expanduser()]
    siblings = sorted(
        path.parent.glob("*.pb"), key=lambda other: (not other.stem.startswith(path.stem), other.name)
    )
    return siblings[:_MAX_CANDIDATES]


def _best(candidates: list[Path], missing: set[str], read: Callable[[Path], Model]) -> Model | None:
    best, found = None, len(missing) // 2
    for candidate in candidates:
        with suppress(UnreadableFile):
            model = read(candidate)
            if (count := len(missing & model.main.definitions.keys())) > found:
                best, found = model, count
        if found == len(missing):
            break
    return best
