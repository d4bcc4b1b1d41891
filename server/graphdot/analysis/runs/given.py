"""Reads the inputs that the user gives, and holds them against the model before anything starts."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from graphdot.errors import InvalidOption
from graphdot.inference.inputs import no_such
from graphdot.ir.types import format_shape
from graphdot.runtimes.runner import Port
from graphdot.text.wording import first_few, quoted

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

# An array or a path by each input's name; or paths of files that tell their inputs themselves.
Inputs = Mapping[str, object] | Sequence[str | os.PathLike[str] | tuple[str, object]] | str | os.PathLike[str]

# As ONNX's test data is named.
_NUMBERED = re.compile(r"input_(\d+)\.pb")


def given_arrays(inputs: Inputs, ports: Sequence[Port]) -> dict[Port, Array]:
    """Raises `InvalidOption`, naming the input."""
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    entries: Iterable[object] = listed.items() if isinstance(listed, Mapping) else listed
    arrays: dict[Port, Array] = {}
    for entry in entries:
        name, source = entry if isinstance(entry, tuple) else ("", entry)
        for port, array in _entry(name, source, ports):
            if port in arrays:
                raise InvalidOption(f"the input {quoted(port.name)} is given twice")
            _check(port, array)
            arrays[port] = array
    return arrays


def port_named(name: str, ports: Sequence[Port]) -> Port:
    for port in ports:
        if name in port.names:
            return port
    raise no_such("input", name, [port.name for port in ports])


def dtype_of(array: Array) -> str:
    return "string" if array.dtype.kind in "OSU" else array.dtype.name


def _entry(name: str, source: object, ports: Sequence[Port]) -> Iterator[tuple[Port, Array]]:
    port = port_named(name, ports) if name else None
    if not isinstance(source, str | os.PathLike):
        yield port or _only(ports, "an array"), np.asarray(source)
        return
    path = Path(source)
    if path.is_dir() and not port:
        files = sorted(file for file in path.iterdir() if _NUMBERED.fullmatch(file.name))
        if not files:
            raise InvalidOption(f"the folder {path} has no file named like input_0.pb")
        yield from (found for file in files for found in _entry("", file, ports))
        return
    try:
        arrays = _read(path)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = error.strerror or error if isinstance(error, OSError) else error
        what = f"the input {quoted(port.name)}" if port else "an input"
        raise InvalidOption(f"cannot read {what} from {path}: {cause}") from None
    if port:
        keys = [key for key in arrays if key in port.names or len(arrays) == 1]
        if not keys:
            raise InvalidOption(
                f"{path} has no array named {quoted(port.name)}, only {first_few(list(arrays))}"
            )
        yield port, arrays[keys[0]]
    else:
        yield from ((_port_for(key, path, ports), array) for key, array in arrays.items())


def _port_for(key: str, path: Path, ports: Sequence[Port]) -> Port:
    """`key` is the name that the file gives the array, if any."""
    needed = [port for port in ports if not port.optional]
    if not any(key in port.names for port in ports):
        place = _NUMBERED.fullmatch(path.name) or re.fullmatch(r"arr_(\d+)", key)
        if place and int(place[1]) < len(needed):
            return needed[int(place[1])]
    if key:
        return port_named(key, ports)
    return next((port for port in ports if path.stem in port.names), None) or _only(ports, str(path))


def _only(ports: Sequence[Port], what: str) -> Port:
    needed = [port for port in ports if not port.optional]
    if len(needed) != 1:
        names = first_few([port.name for port in ports]) or "none"
        raise InvalidOption(f"say which input {what} is, as NAME=FILE; the model has {names}")
    return needed[0]


def _read(path: Path) -> dict[str, Array]:
    """By the names in the file. Nothing is unpickled."""
    with path.open("rb") as file:
        is_numpy = file.read(6).startswith((b"\x93NUMPY", b"PK"))
    if not is_numpy:
        return _read_tensor_proto(path)
    try:
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": loaded}
        with loaded:
            arrays = dict(loaded)
    except ValueError as error:
        if "allow_pickle" in str(error):
            raise ValueError("it holds pickled objects, which are never loaded") from None
        raise
    if not arrays or not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise ValueError("it is an archive, but not one of arrays")
    return arrays


def _read_tensor_proto(path: Path) -> dict[str, Array]:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        tensor = onnx.TensorProto.FromString(path.read_bytes())
        if tensor.data_type and not tensor.external_data:
            return {tensor.name: onnx.numpy_helper.to_array(tensor)}
    except (DecodeError, KeyError, TypeError):
        pass
    raise ValueError("it is no .npy or .npz file, nor a tensor of ONNX's test data")


def _check(port: Port, array: Array) -> None:
    name, wanted = quoted(port.name), port.type
    if wanted.dtype and dtype_of(array) != wanted.dtype.removeprefix("q"):
        raise InvalidOption(f"the input {name} must be {wanted.dtype}, and is given as {dtype_of(array)}")
    if wanted.shape is None:
        return
    sizes = zip(wanted.shape, array.shape, strict=False)
    if len(wanted.shape) != array.ndim or any(isinstance(dim, int) and dim != size for dim, size in sizes):
        raise InvalidOption(
            f"the input {name} must be {format_shape(wanted.shape)},"
            f" and is given as {format_shape(array.shape)}"
        )
