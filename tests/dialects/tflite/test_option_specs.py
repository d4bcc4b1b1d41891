import graphdot
from tests.support.files import shared


def test_an_ops_help_lists_the_options_that_converters_write():
    seen = set()
    for path in sorted(shared("models/tflite").iterdir()):
        for graph in graphdot.load(path).graphs:
            for node in (node for node in graph.nodes if not node.is_custom):
                specs = node.signature(graph).attributes
                single = {name: a.kind for name, a in node.attributes.items() if not a.is_list}
                for name in single.keys() - {
                    "op_version",
                    "in_data_type",
                    "out_data_type",
                    "quantized_bias_type",
                }:
                    assert specs[name].kind == single[name], (node.op, name)
                    seen.add((node.op, name))
    assert seen >= {
        ("AVERAGE_POOL_2D", "filter_width"),
        ("MEAN", "keep_dims"),
        ("WHILE", "body_subgraph_index"),
    }
