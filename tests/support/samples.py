"""Small models of the project's own, one or more for each text dialect."""

from tests.support.files import ROOT

SAMPLES = ROOT / "tests" / "samples"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def marked(text):
    """The text without its `¦`, and where that stood."""
    return text.replace("¦", ""), text.index("¦")


def placeholder(name, *dims, dtype="DT_FLOAT"):
    shape = " ".join(f"dim {{ size: {size} }}" for size in dims)
    return (
        f'node {{ name: "{name}" op: "Placeholder" attr {{ key: "dtype" value {{ type: {dtype} }} }} '
        f'attr {{ key: "shape" value {{ shape {{ {shape} }} }} }} }}\n'
    )


def node(name, op, *inputs, more=""):
    listed = "".join(f' input: "{text}"' for text in inputs)
    return (
        f'node {{ name: "{name}" op: "{op}"{listed} attr {{ key: "T" value {{ type: DT_FLOAT }} }} {more}}}\n'
    )
