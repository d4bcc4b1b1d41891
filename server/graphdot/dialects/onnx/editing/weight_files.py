"""The files with a model's external tensors, when the model is saved under another name."""

import filecmp
import os
from pathlib import Path

from graphdot.dialects.editor import Destination
from graphdot.dialects.onnx.external import external_file, external_stream, external_tensors
from graphdot.ir.graph import Model
from graphdot.protobuf.pieces import unused_name
from graphdot.protobuf.tensors import tensors_in
from graphdot.storage.paths import beside
from graphdot.storage.versions import FileVersion
from graphdot.text.wording import first_few


def check(model: Model, known: Model | None) -> None:
    before = external_tensors(known, in_any_op=True) if known else {}
    for location, tensors in external_tensors(model, in_any_op=True).items():
        payloads = {payload for *_, payload in tensors} - {
            payload for *_, payload in before.get(location, ())
        }
        if payloads:
            external_stream(model, max(payloads, key=lambda payload: payload.offset + payload.length))


def destination(model: Model, target: Path, notes: list[str]) -> Destination:
    """Each file keeps its name, unless another model's has that. `model` is then changed to say so."""
    copies: dict[Path, FileVersion] = {}
    renamed: dict[str, str] = {}
    shared, taken = [], set[str]()
    for location in external_tensors(model, in_any_op=True):
        source, place = external_file(model, location), beside(target, location)
        assert source
        if (
            place
            and place.is_file()
            and (place.samefile(source) or filecmp.cmp(place, source, shallow=False))
        ):
            shared.append(location)
            continue
        if place is None or os.path.lexists(place) or place == target or not place.parent.is_dir():
            renamed[location] = unused_name(f"{target.name}.data", taken)
            while os.path.lexists(target.with_name(renamed[location])) and not target.exists():
                renamed[location] = unused_name(f"{target.name}.data", taken)
            place = target.with_name(renamed[location])
        copies[place] = model.files.of(source)
    for tensor, *_ in tensors_in(model.proto) if renamed else ():
        for entry in tensor.external_data:
            if entry.key == "location":
                entry.value = renamed.get(entry.value, entry.value)
    if shared:
        notes.append(f"Its external weights stay in {first_few(shared, 3)}.")
    if copies:
        notes.append(f"Its external weights are copied to {first_few([path.name for path in copies], 3)}.")
    return Destination(target, copies, is_relocated=bool(renamed))
