"""The models that coremltools made for the tests."""

from pathlib import Path

from graphdot.dialects.coreml.manifest import MODEL
from graphdot.dialects.coreml.schema import message_type

MODELS = Path(__file__).parent / "models"
# Within a package.
SPEC = "Data/com.apple.CoreML/model.mlmodel"
WEIGHTS = "Data/com.apple.CoreML/weights/weight.bin"
ALL = sorted(path.name for path in MODELS.glob("*.ml*"))


def spec_of(name):
    path = MODELS / name
    return message_type(MODEL).new.FromString((path / SPEC if path.is_dir() else path).read_bytes())


def saved(folder, spec, name="model.mlmodel"):
    (folder / name).write_bytes(spec.SerializeToString())
    return folder / name
