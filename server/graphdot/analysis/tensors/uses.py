"""What a model does with a stored tensor: nothing, or mask with it."""

from collections.abc import Iterator

from graphdot.analysis.tensors.statistics import Statistics
from graphdot.analysis.tensors.stored import StoredTensor, StoredVariable
from graphdot.caching import kept_on
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node

# A weight is followed through so many casts, transposes and the like to the op that computes with it.
_MAX_STEPS = 6


def is_unused(stored: StoredTensor) -> bool:
    """No node reads it, here or in a subgraph, and it is no output."""
    if isinstance(stored, StoredVariable):
        # Its graph restores and saves it, at the least.
        return False
    graph = stored.graph
    is_read = not kept_on(graph, _read_symbols).isdisjoint(stored.member.defines)
    return not is_read and stored.tensor.type.size not in kept_on(graph, _block_counts)


def is_mask(stored: StoredTensor, found: Statistics) -> bool:
    """Whether its infinities are meant: it hides scores before a softmax, or is a bound or a fill value."""
    if found.nans or not found.infinities or _is_parameter(stored):
        return False
    if found.count == 1:
        return True
    if found.positive_infinities:
        return False
    if found.zeros + found.infinities == found.count:
        return True
    # A causal mask may have a position bias added into it.
    matrix = (stored.tensor.type.shape or ())[-2:]
    return len(matrix) == 2 and 1 not in matrix and 3 * found.infinities >= found.count


def _read_symbols(graph: Graph) -> set[str]:
    readers = [*graph.nodes, *(member for member in graph.declared if member.role == "output")]
    return {symbol for reader in readers for symbol in reader.uses}


def _block_counts(graph: Graph) -> set[int]:
    """A tensor that is quantized in blocks has its scales in another of this size, which no node reads."""
    types = (member.type for member in graph.initializers)
    return {
        (of_type.size or 0) // of_type.quantization.block_size
        for of_type in types
        if of_type.quantization and of_type.quantization.block_size
    }


def _is_parameter(stored: StoredTensor) -> bool:
    """Whether a layer, a normalization or a quantization computes with it."""
    graph = stored.graph
    sources = {stored.member}
    for _ in range(_MAX_STEPS):
        following: set[Member] = set()
        for reader, slot in (read for source in sources for read in _reads(graph, source)):
            info = reader.info
            if slot == 0 and (info.passes_through or info.category in ("shape", "quantization")):
                following.add(reader)
            elif info.category in ("layer", "normalization", "quantization"):
                formal = reader.input_names(graph)[slot]
                if "mask" not in formal and "attention" not in formal:
                    return True
        sources = following
    return False


def _reads(graph: Graph, source: Member) -> Iterator[tuple[Node, int]]:
    for symbol in source.defines:
        for reader in graph.users(symbol):
            if isinstance(reader, Node):
                slots = (n for n, ref in enumerate(reader.refs) if ref.symbol == symbol and not ref.control)
                yield from ((reader, slot) for slot in slots)
