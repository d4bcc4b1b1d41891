"""Which files are Keras's."""

from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue, Format, Manifest, TextClue, archive_names

# The field that opens the text of a model.
TEXT_HEADER = "keras"
CONFIG = "config.json"
METADATA = "metadata.json"
WEIGHTS = "model.weights.h5"


def model_folder(names: list[str]) -> str | None:
    """What the model's members start with. An archive that was packed again may have them in a folder."""
    listed = set(names)
    folders = sorted((name.removesuffix(CONFIG) for name in names if name.endswith(CONFIG)), key=len)
    return next((folder for folder in folders if {folder + METADATA, folder + WEIGHTS} & listed), None)


def _is_archive(file: BinaryIO, size: int) -> bool:
    return model_folder(archive_names(file)) is not None


def _is_hdf5(file: BinaryIO, size: int) -> bool:
    file.seek(0)
    return file.read(4) == b"\x89HDF"


MANIFEST = Manifest(
    "Keras",
    formats=[
        Format(
            "keras",
            "A sequential or functional model of [Keras](keras.md) 2 or 3",
            "a `.keras` archive, HDF5, and the text that `graphdot text` prints",
            "text",
        )
    ],
    binary=[BinaryClue("archive", _is_archive), BinaryClue("hdf5", _is_hdf5)],
    text=[TextClue("text", telling=[f"{TEXT_HEADER}{{"])],
    binary_patterns=["*.keras", "*.h5", "*.hdf5"],
    rare_patterns=["*.h5", "*.hdf5"],
    shared_patterns=["*.h5", "*.hdf5"],
)
