"""Which edges of a quantized model carry integers, and which of its ops fall back to floats."""

from graphdot.caching import lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Value
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.ir.wiring import WiredEdge
from graphdot.view.folding import Origin
from graphdot.view.outline import Outline

# The categories of op that do arithmetic on their values.
COMPUTING = ("layer", "activation", "normalization", "pooling", "arithmetic")
# The longest way through quantizers that exporters write is four ops.
_MAX_CHAIN = 8


class Precision:
    def __init__(self, analysis: Analysis, outline: Outline) -> None:
        self._analysis = analysis
        self._outline = outline
        self._folding = outline.folding
        self._infos = outline.folding.infos
        self._wiring = outline.graph.wiring

    def carried(self, edge: WiredEdge) -> ValueType | None:
        """The type of the integers on an edge, or on the way that folded quantizers give it."""
        for _ in range(_MAX_CHAIN):
            found = self._type(edge.source, edge.port)
            if _is_narrow(found) and (found.quantization or self._quantizers):
                return found
            if edge.source not in self._folding.passed_on:
                break
            edge = self._wiring.incoming[edge.source][0]
        return None

    def stored_as(self, at: int, port: int) -> ValueType | None:
        """The integers that an op's result becomes, where nothing reads it as it is."""
        if not self._folding.passed_on:
            return None
        readers = [edge.target for edge in self._wiring.outgoing[at] if edge.port == port]
        readers = [reader for reader in readers if not self._infos[reader].reads_shape]
        if not readers or not all(reader in self._folding.passed_on for reader in readers):
            return None
        found = self._type(readers[0], 0)
        return found if _is_narrow(found) and not self._infos[readers[0]].setting_outputs else None

    @lazy
    def in_floats(self) -> frozenset[int]:
        """Where only weights are quantized, or quantized on the fly, just layers with float weights count."""
        if not (self._quantizers or self._has_narrow_weights()):
            return frozenset()
        ops = [at for at in self._outline.flow.order if self._infos[at].category in COMPUTING]
        weights = {at: self._has_integer_weight(at) for at in ops if self._infos[at].category == "layer"}
        if not any(weights.values()) and not self._is_static:
            return frozenset()
        found = {at for at, is_integer in weights.items() if is_integer is False}
        if self._is_static:
            found |= {at for at in ops if self._gives_floats(at) and not self._is_simulated(at)}
        return frozenset(found)

    @lazy
    def _quantizers(self) -> list[int]:
        if not any(info.category == "quantization" for info in set(self._infos)):
            return []
        return [at for at, info in enumerate(self._infos) if info.category == "quantization"]

    @lazy
    def _is_static(self) -> bool:
        """Whether activations are quantized, with scales that the file holds."""
        origin = self._folding.origin
        on_data = [at for at in self._quantizers if origin[at] == Origin.DATA]
        on_data = [at for at in on_data if not self._infos[at].spreads_integers]
        return any(not (self._infos[at].setting_outputs or self._reads_table(at)) for at in on_data)

    def _reads_table(self, at: int) -> bool:
        """The rows of a quantized embedding are dequantized after they are picked, and are weights still."""
        incoming, origin = self._wiring.incoming, self._folding.origin
        picks = [edge.source for edge in incoming[at][:1] if self._infos[edge.source].selects]
        return any(origin[edge.source] == Origin.CONSTANT for pick in picks for edge in incoming[pick][:1])

    def _has_narrow_weights(self) -> bool:
        """Where reading them all would delay the picture, a model without quantizers is taken for float."""
        if not self._outline.few_weights:
            return False
        graph = self._outline.graph
        stored = [
            member for member, info in zip(self._wiring.members, self._infos, strict=True) if info.is_stored
        ]
        types = (found for member in (*graph.initializers, *stored) for found in member.stated_types(graph))
        return any(map(_is_narrow, types))

    def _has_integer_weight(self, at: int) -> bool | None:
        """None for a layer without a matrix or a filter of its own."""
        graph, infos = self._outline.graph, self._infos
        found = []
        for edge in self._wiring.incoming[at]:
            weight = self._folding.weight_behind(edge.source)
            if weight is None or edge.slot in infos[at].settings:
                continue
            for stated in self._wiring.members[weight].stated_types(graph):
                if len(stated.shape or ()) > 1 and stated.dtype:
                    is_faked = self._folding.is_dequantized(edge.source)
                    found.append(_is_narrow(stated) or (is_faked and stated.dtype != "float16"))
        return any(found) if found else None

    def _gives_floats(self, at: int) -> bool:
        return _is_float(self._type(at, 0))

    def _is_simulated(self, at: int) -> bool:
        """Whether it stands between quantizers, which a runtime fuses with it into an op on integers."""
        origin = self._folding.origin
        edges = [edge for edge in self._wiring.incoming[at] if origin[edge.source] == Origin.DATA]
        edges = [edge for edge in edges if edge.kind == "data" and self._gives_floats(edge.source)]
        if all(self._is_round_trip(edge.source) for edge in edges):
            # A runtime has layers that take integers and give floats, but few other such ops.
            return self._infos[at].category == "layer" or self._is_requantized(at)
        # A bias or an activation after such a layer is fused with it too.
        if not (len(edges) == 1 and self._infos[at].is_elementwise and self._is_requantized(at)):
            return False
        source = edges[0].source
        is_fusable = self._infos[source].category == "layer" or self._infos[at].category == "activation"
        if self._infos[source].category not in ("layer", "arithmetic") or not is_fusable:
            return False
        inputs = [edge for edge in self._wiring.incoming[source] if origin[edge.source] == Origin.DATA]
        return all(self._is_round_trip(edge.source) for edge in inputs)

    def _is_requantized(self, at: int) -> bool:
        """Whether all its readers quantize its result, at once or after an activation."""
        infos, outgoing = self._infos, self._wiring.outgoing
        readers = [edge.target for edge in outgoing[at] if not infos[edge.target].reads_shape]
        if len(readers) == 1 and infos[readers[0]].category == "activation":
            readers = [edge.target for edge in outgoing[readers[0]]]
        return bool(readers) and all(infos[reader].category == "quantization" for reader in readers)

    def _is_round_trip(self, at: int) -> bool:
        """Floats that were floats before they were quantized. A lone dequantizer gives none."""
        if self._infos[at].category != "quantization":
            return False
        for _ in range(_MAX_CHAIN):
            if self._infos[at].category != "quantization" or not self._wiring.incoming[at]:
                break
            at = self._wiring.incoming[at][0].source
        return self._gives_floats(at) or not self._wiring.incoming[at]

    def _type(self, at: int, port: int) -> ValueType:
        return self._analysis.type_of(Value(self._outline.graph, self._wiring.members[at], port))


def _is_float(found: ValueType) -> bool:
    return "float" in (found.dtype or "") and not _is_narrow(found)


def _is_narrow(found: ValueType) -> bool:
    bits = dtype_bits(found.dtype) or 0
    is_integer = "int" in (found.dtype or "")
    return found.dtype != "bool" and 0 < bits <= (16 if is_integer else 8)
