"""Finds a program's parameters, buffers and constants in its archive."""

from collections.abc import Mapping

from graphdot.dialects.json_reading import parse_json
from graphdot.dialects.torch_export.arguments import Json, chosen
from graphdot.dialects.torch_export.pickled_index import PICKLED, saved_views
from graphdot.dialects.torch_export.tensors import Absent, View
from graphdot.storage.archives import ArchiveMember

MISSING = Absent("the archive lacks its values", is_fault=True)
_BIG_ENDIAN = Absent("it was saved on a big-endian machine")


def find_weights(
    archive: Mapping[str, ArchiveMember], root: str, program: str | None
) -> dict[str, View | Absent]:
    """By their names in the module. The layout before torch 2.8 gives a program no name."""
    found: dict[str, View | Absent] = {}
    for kind, early in (("weights", "state_dict"), ("constants", "constants")):
        folder = f"{root}data/{kind}/"
        if config := archive.get(f"{folder}{program}_{kind}_config.json"):
            for name, entry in parse_json(config.read())["config"].items():
                found[name] = _view(entry, archive.get(folder + entry["path_name"]))
        for path in (
            f"{folder}{program}.pt",
            f"{root}serialized_{early}.pt",
            f"{root}serialized_{early}.json",
        ):
            if path in archive:
                found |= saved_views(archive[path])
    order = archive.get(f"{root}byteorder")
    return dict.fromkeys(found, _BIG_ENDIAN) if order and order.read() == b"big" else found


def _view(entry: Json, storage: ArchiveMember | None) -> View | Absent:
    if storage is None:
        return MISSING
    if entry["use_pickle"]:
        return PICKLED
    meta = entry["tensor_meta"]
    sizes, strides = (tuple(map(_number, meta[key])) for key in ("sizes", "strides"))
    return View(storage, _number(meta["storage_offset"]), sizes, strides)


def _number(size: Json) -> int:
    return int(chosen(size)[1])
