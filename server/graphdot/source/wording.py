"""What to tell the user of a line that is not where the model says."""

from graphdot.ir.source import SourceFrame
from graphdot.source.locator import Location
from graphdot.text.wording import printable

NO_SOURCE = (
    "it records no Python source. torch.export and torch.onnx.export(dynamo=True) record it, and so does"
    " tf.saved_model.save with SaveOptions(save_debug_info=True)"
)


def place_text(location: Location) -> str:
    """`decoder.py:15`: where it is now, or else where it was."""
    return printable(f"{location.frame.file_name}:{location.line or location.frame.line}")


def state_text(location: Location) -> str:
    """A remark beside the place; empty if all is well."""
    return {
        "current": "",
        "moved": f"line {location.frame.line} at the export",
        "outdated": "out of date: the file has changed since the export",
        "unverified": "may be out of date: the file is newer than the model",
        "ambiguous": f"as exported; {len(location.candidates)} files fit",
        "missing": "as exported",
    }[location.state]


def why_unplaced(location: Location) -> str:
    """A sentence for a user who asked to go there; empty if that can be done."""
    frame = location.frame
    name = printable(frame.file_name)
    return {
        "outdated": f"{name} has changed since the export, and {_what(frame)} is no longer there for certain."
        " Export the model again.",
        "unverified": f"{name} is newer than the model, which records no text to check line {frame.line} by.",
        "missing": f"{printable(frame.file)} was not found in the workspace or its environment.",
    }.get(location.state, "")


def _what(frame: SourceFrame) -> str:
    return f"line {frame.line}" + (f", “{printable(frame.text[:120])}”," if frame.text else "")
