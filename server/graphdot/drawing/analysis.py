"""Analyses a model for a picture, where no server has done so already."""

from graphdot.analysis.analyse import analyse
from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model


def analysis_for(model: Model, options: RenderOptions) -> Analysis:
    return analyse(model, infer=needs_inference(options), pins=options.pins)


def needs_inference(options: RenderOptions) -> bool:
    """Inference takes seconds to start, so it runs only if the picture will show what it finds."""
    measures = (options.node_label, options.edge_label, options.node_cost, options.edge_cost)
    return options.shapes == "wait" and (options.style in ("default", "tensors") or any(measures))
