"""The names of devices. TensorFlow has two parsers of them, and each takes some that the other does not."""

import re

_JOB = r"job:(?:[A-Za-z]\w*|\*)"
_INDEX = r"(?:[0-9]+|\*)"
_TYPE = r"(?:[A-Za-z]\w*|\*)"

# As the runtime reads them, and so TensorFlow Serving and the C API.
_RUNTIME = re.compile(
    rf"/|(?:/(?:{_JOB}|(?:replica|task|cpu|CPU|gpu|GPU):{_INDEX}|device:{_TYPE}(?::{_INDEX})?))*", re.A
)
# As `tf.import_graph_def` reads each part between slashes, before it hands the name on in full.
_PYTHON_PART = re.compile(
    rf"|{_JOB}|(?:replica|task):[0-9]+|(?:device:{_TYPE}:{_INDEX}|(?i:[cgte]pu|custom)(?::{_INDEX})?) *", re.A
)
_LIKELY = re.compile(r"/?(?:device\W?)?(cpu|gpu|cuda|tpu)[\W_]*([0-9]*)", re.I)


def runtime_accepts(device: str) -> bool:
    return _RUNTIME.fullmatch(device) is not None


def python_accepts(device: str) -> bool:
    return all(_PYTHON_PART.fullmatch(part) for part in device.split("/"))


def likely_meant(device: str) -> str | None:
    """`/device:GPU:0` for `gpu0` or `cuda:0`."""
    match = _LIKELY.fullmatch(device)
    return match and f"/device:{match[1].upper().replace('CUDA', 'GPU')}:{match[2] or '*'}"
