"""Finds the ops that only carry a value between floats and integers. A picture shows them on its edges."""

from collections.abc import Sequence

from graphdot.ir.op_info import OpInfo
from graphdot.ir.wiring import WiredEdge, Wiring


def quantizers(
    wiring: Wiring, infos: Sequence[OpInfo], computed: Sequence[bool]
) -> tuple[dict[int, WiredEdge], dict[int, int]]:
    """Each such op with the edge that brings its value; each op that works out a scale with its reader.

    `computed` tells the members whose values depend on the model's inputs.
    """
    carriers: dict[int, WiredEdge] = {}
    scales: dict[int, int] = {}

    def is_scale(edge: WiredEdge) -> bool:
        return edge.source in scales or edge.port in infos[edge.source].setting_outputs

    for at in wiring.acyclic_order:
        info = infos[at]
        if info.category not in ("quantization", "arithmetic") or not computed[at]:
            continue
        edges = [edge for edge in wiring.incoming[at] if computed[edge.source]]
        readers = wiring.outgoing[at]
        if not edges or not readers or any(edge.kind != "data" for edge in (*edges, *readers)):
            continue
        values = [edge for edge in edges if not is_scale(edge)]
        if info.category == "quantization":
            if len(values) == 1 and values[0].slot == 0:
                carriers[at] = values[0]
        elif not values:
            scales[at] = readers[0].target
        elif len(values) == 1 < len(edges) and (cast := _cast_of_layer(wiring, infos, values[0].source)):
            # Dynamic quantization: a layer's integers are cast, and then multiplied by their scale.
            carriers[values[0].source] = cast
            carriers[at] = values[0]
    return carriers, scales


def _cast_of_layer(wiring: Wiring, infos: Sequence[OpInfo], at: int) -> WiredEdge | None:
    edges = wiring.incoming[at]
    is_cast = infos[at].category == "shape" and len(edges) == len(wiring.outgoing[at]) == 1
    return edges[0] if is_cast and infos[edges[0].source].category == "layer" else None
