"""A SavedModel of two signatures that run one function, beside a copy of it for training."""

_FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
_TYPES = " ".join(
    f'attr {{ key: "{side}" value {{ list {{ type: DT_FLOAT }} }} }}' for side in ("Tin", "Tout")
)


def _call(name, function, source):
    return (
        f'{{ name: "{name}" op: "PartitionedCall" input: "{source}" {_TYPES} '
        f'attr {{ key: "f" value {{ func {{ name: "{function}" }} }} }} }}'
    )


def _function(name, nodes, result):
    return f"""function {{
      signature {{
        name: "{name}" input_arg {{ name: "a" type: DT_FLOAT }} output_arg {{ name: "b" type: DT_FLOAT }}
      }}
      {" ".join(f"node_def {node}" for node in nodes)}
      ret {{ key: "b" value: "{result}" }}
    }}"""


def _layer(name):
    nodes = [
        '{ name: "dense/kernel" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } '
        'attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 2 } } } }',
        f'{{ name: "dense/read" op: "Identity" input: "dense/kernel:output:0" {_FLOAT} }}',
        f'{{ name: "dense/Mul" op: "Mul" input: "a" input: "dense/read:output:0" {_FLOAT} }}',
        f'{{ name: "dense/Relu" op: "Relu" input: "dense/Mul:z:0" {_FLOAT} }}',
        f'{{ name: "squash" op: "Tanh" input: "dense/Relu:activations:0" {_FLOAT} }}',
    ]
    return _function(name, nodes, "squash:y:0")


def _entry(name):
    return f"""node {{
      name: "{name}_x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }}
      attr {{ key: "shape" value {{ shape {{ dim {{ size: -1 }} dim {{ size: 4 }} }} }} }}
    }}
    node {_call(f"{name}_call", f"{name}_wrapper", f"{name}_x")}"""


def _signature(name):
    return f"""signature_def {{ key: "{name}" value {{
      inputs {{ key: "{name}_in" value {{ name: "{name}_x:0" dtype: DT_FLOAT }} }}
      outputs {{ key: "{name}_out" value {{ name: "{name}_call:0" dtype: DT_FLOAT }} }}
    }} }}"""


def two_signatures():
    """As text. Each signature has a wrapper, and both wrappers call `forward`."""
    names = ("serving_default", "embed")
    wrappers = [
        _function(f"{name}_wrapper", [_call("inner", "forward", "a")], "inner:output:0") for name in names
    ]
    functions = "\n".join([_layer("training"), _layer("forward"), *wrappers])
    graph = "\n".join([*map(_entry, names), f"library {{ {functions} }}", "versions { producer: 1994 }"])
    return f"""saved_model_schema_version: 1
meta_graphs {{
  meta_info_def {{ tags: "serve" }}
  graph_def {{ {graph} }}
  {" ".join(map(_signature, names))}
}}
"""
