"""The sizes past which a file is refused. docs/formats.md states them for users."""

from graphdot.errors import UnreadableFile

# Protobuf's own parsers stop at 100 levels, so no consumer could load a deeper file.
MAX_NESTING = 100
MAX_TEXT_BYTES = 1 << 30
# Of a whole file, with its functions and subgraphs.
MAX_NODES = 2_000_000
# What is left of a binary model without its weights.
MAX_STRUCTURE_BYTES = 1 << 30
# How much larger than the file an archive's members may be, and one of them that is read whole.
MAX_UNPACKED_GROWTH_BYTES = 4 << 30
MAX_UNPACKED_MEMBER_BYTES = 512 << 20
# Larger tensors are weights and stay on disk. Shapes, axes and paddings all fit.
MAX_LOADED_TENSOR_BYTES = 1024
# The most problems that one check reports. Past this many, one cause lies behind them all.
MAX_PROBLEMS = 1000
# A fault that more nodes than this share, such as an unknown op type, is reported on the first only.
MAX_REPORTED_EACH = 3
# How long a run of a model may take, unless the user allows more.
RUN_SECONDS = 600.0
# How long a runtime may take to say whether it would load one.
LOAD_CHECK_SECONDS = 120.0
# A larger Python file is no model's source, and a workspace is searched for one in so many folders.
MAX_PYTHON_BYTES = 4 << 20
MAX_SEARCHED_FOLDERS = 20_000
# Of one input of a run. A larger one has to be given.
MAX_MADE_UP_ELEMENTS = 1 << 28
# A profile or a table to colour a picture by.
MAX_NODE_DATA_BYTES = 512 << 20


def too_deep() -> UnreadableFile:
    return UnreadableFile(f"messages are nested more than {MAX_NESTING} deep, which is the limit")


def text_too_large() -> UnreadableFile:
    return UnreadableFile(
        f"it is more than {MAX_TEXT_BYTES >> 30} GB of text, which is the limit; use the binary form"
    )


def structure_too_large() -> UnreadableFile:
    return UnreadableFile(
        f"without its weights it is over {MAX_STRUCTURE_BYTES >> 30} GB, which is the limit"
    )


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise too_many_nodes()


def too_many_nodes() -> UnreadableFile:
    return UnreadableFile(f"it has more than {MAX_NODES:,} nodes, which is the limit")
