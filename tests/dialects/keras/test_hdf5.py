"""The reader of HDF5's structure, against h5py."""

import io
import random
from pathlib import Path

import h5py
import numpy as np
import pytest

from graphdot.dialects.keras.hdf5 import Hdf5File
from graphdot.dialects.keras.weight_index import has_weights, legacy_index
from graphdot.errors import UnreadableFile
from graphdot.storage.sources import MemorySource

# Written by `h5repack -L -s 1 -f packed:GZIP=4` of HDF5 2.2. h5py cannot make a file share its messages.
REPACKED = Path(__file__).parent / "saved" / "repacked.h5"
FORMS = [{}, {"track_order": True}, {"libver": "v108"}, {"libver": "latest"}]
DTYPES = ["i1", "u2", "i4", ">i4", "u8", "f2", "f4", ">f4", "f8", "?", "c8", ">c8", "c16"]


def written(form, *, members, generator):
    contents = io.BytesIO()
    with h5py.File(contents, "w", **form) as file:
        groups = [file.create_group("top", track_order=form.get("track_order"))]
        for number in range(30):
            group = generator.choice(groups)
            groups.append(group.create_group(f"gröup {number}"))
            shape = generator.choice([(), (0,), (3,), (2, 5), (40, 30)])
            storage = {"compression": "gzip"} if len(shape) == 2 and generator.random() < 0.3 else {}
            values = np.random.default_rng(number).integers(0, 9, shape).astype(DTYPES[number % len(DTYPES)])
            group.create_dataset(f"values {number}", data=values, **storage)
        file["named type"] = np.dtype("f4")
        groups[0].create_dataset("of a named type", data=[1.0, 2.0], dtype=file["named type"])
        groups[0].create_dataset("never written", (2,), "f4", fillvalue=7)
        # So many links, with such long names, that their trees and heaps get several levels.
        for number in range(members):
            groups[0][f"{number:0400}"] = groups[0]["of a named type"]
        for number in range(generator.choice((0, 40))):
            file.attrs[f"number {number}"] = number
        file.attrs["text"] = "é" * 50_000
        file.attrs["texts"] = ["", "a", "bc"]
        file.attrs["fixed"] = np.array([b"a", b"x" * 5000])
        file.attrs["none"] = []
    return contents.getvalue()


def index_of(data):
    file = Hdf5File(MemorySource(data))
    with file.root() as root:
        stated = {name: root.strings(name) for name in ("text", "texts", "fixed", "none", "absent")}
        return file, stated, dict(root.walk("", set()))


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_every_form_is_read_as_h5py_reads_it(form):
    data = written(form, members=2000, generator=random.Random(FORMS.index(form)))
    file, stated, index = index_of(data)
    assert stated == {
        "text": ["é" * 50_000],
        "texts": ["", "a", "bc"],
        "fixed": ["a", "x" * 5000],
        "none": [],
        "absent": None,
    }
    with h5py.File(io.BytesIO(data)) as theirs:
        paths = []
        theirs.id.links.visit(lambda name: paths.append(f"/{name.decode()}"))
        assert sorted(index) == sorted(paths)
        for path in (path for path in paths if len(path) < 400):
            if not isinstance(theirs[path], h5py.Dataset):
                assert index[path] is None
                continue
            values, tensor = theirs[path][...], file.tensor(index[path])
            assert (tensor.type.dtype, tensor.type.shape) == (values.dtype.name, values.shape)
            assert b"".join(tensor.stored.chunks()) == values.astype(values.dtype.name).tobytes(), path


def test_messages_that_h5repack_has_shared():
    file, _, index = index_of(REPACKED.read_bytes())
    with file.root() as root, h5py.File(REPACKED) as theirs:
        # The second has too many attributes for its header.
        for name in "ab":
            assert root.members[name].strings("text") == ["shared"]
            assert root.members[name].strings("long") == ["x" * 5000]
            for path in (f"/{name}/values", f"/{name}/scalar"):
                values = theirs[path][...]
                assert index[path][1:] == (values.dtype.name, values.shape, values.tobytes())


@pytest.mark.parametrize("form", FORMS[::3], ids=str)
def test_an_attribute_of_a_named_type(form):
    contents = io.BytesIO()
    with h5py.File(contents, "w", **form) as file:
        file["type"] = h5py.string_dtype()
        file.attrs.create("text", "abc", dtype=file["type"])
    assert index_of(contents.getvalue())[1]["text"] == ["abc"]


def test_values_in_the_form_of_hdf5_2_are_not_called_damaged():
    file, _, index = index_of(REPACKED.read_bytes())
    chunks = file.tensor(index["/packed"]).stored.chunks()
    if h5py.version.hdf5_version_tuple >= (2,):
        assert b"".join(chunks) == bytes(1200)
    else:
        with pytest.raises(UnreadableFile, match=r"^it is compressed in the form of HDF5 2"):
            next(chunks)


def test_values_that_a_plugin_compressed_are_not_called_damaged():
    contents, zstandard = io.BytesIO(), 32015
    with h5py.File(contents, "w") as file:
        values = file.create_dataset("a", (2,), "f4", compression=zstandard, allow_unknown_filter=True)
        values.id.write_direct_chunk((0,), b"packed")
    file, _, index = index_of(contents.getvalue())
    with pytest.raises(UnreadableFile, match=r"^it is compressed by a plugin"):
        next(file.tensor(index["/a"]).stored.chunks())


def test_narrow_addresses_are_not_called_damaged(tmp_path):
    options = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    options.set_sizes(4, 4)
    h5py.h5f.create(bytes(tmp_path / "a.h5"), fcpl=options).close()
    with pytest.raises(UnreadableFile, match=r"^its HDF5 addresses or lengths are not 8 bytes wide"):
        index_of((tmp_path / "a.h5").read_bytes())


@pytest.mark.parametrize("form", FORMS[::3], ids=str)
def test_a_file_whose_user_block_was_taken_off(form, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512, **form) as file:
        file["a"] = np.uint8([1, 2])
    assert index_of((tmp_path / "a.h5").read_bytes()[512:])[2]["/a"].storage == b"\1\2"


def test_names_that_are_split_or_have_slashes_in_a_row():
    contents = io.BytesIO()
    with h5py.File(contents, "w") as file:
        weights = file.create_group("model_weights")
        for number, name in enumerate(["a", "b//c"]):
            weights.attrs[f"layer_names{number}"] = [name]
            weights[f"{name}/{name}/bias:0"] = [0.0] * (number + 1)
            weights[name].attrs["weight_names"] = [f"{name}/bias:0"]
    with Hdf5File(MemorySource(contents.getvalue())).root() as root:
        shapes = {layer: dataset.shape for layer, [(_, dataset)] in legacy_index(root).items()}
        assert shapes == {"a": (1,), "b//c": (2,)}
        assert has_weights(root.members["model_weights"])


def test_pointers_to_one_string_cannot_fill_the_memory():
    contents = io.BytesIO()
    with h5py.File(contents, "w") as file:
        file.attrs["texts"] = ["x" * 100_003] + ["y"] * 1000
    data = bytearray(contents.getvalue())
    # Each is a length, and then a place in the heap.
    first = data.index((100_003).to_bytes(4, "little"), data.index(b"texts"))
    data[first : first + 16 * 1001] = data[first : first + 16] * 1001
    with pytest.raises(UnreadableFile, match="its index is too large"):
        index_of(bytes(data))


def test_a_group_that_holds_itself_is_entered_once():
    contents = io.BytesIO()
    with h5py.File(contents, "w") as file:
        file["a/again"] = file.create_group("a")
    assert index_of(contents.getvalue())[2] == {"/a": None, "/a/again": None}


def test_a_tree_that_points_at_itself_is_refused():
    data = bytearray(written({}, members=0, generator=random.Random(0)))
    tree = data.index(b"TREE")
    # Its level, and its first child.
    data[tree + 5], data[tree + 32 : tree + 40] = 1, tree.to_bytes(8, "little")
    with pytest.raises(UnreadableFile, match=f"two pointers lead to byte {tree}"):
        index_of(bytes(data))


@pytest.mark.parametrize("form", FORMS[::3], ids=str)
def test_changed_bytes_give_one_line_or_an_index(form):
    generator, outcomes = random.Random(0), set()
    whole = written(form, members=30, generator=generator)
    parts = [at for at in range(len(whole)) if whole[at : at + 4].isalpha() and whole[at : at + 4].isupper()]
    for _ in range(200):
        data = bytearray(whole)
        for _ in range(generator.choice((1, 4))):
            data[generator.choice(parts) + generator.randrange(150)] = generator.randrange(256)
        try:
            outcomes.add(bool(index_of(bytes(data))))
        except UnreadableFile as error:
            assert "cut short or damaged" in str(error)
            outcomes.add(False)
    assert outcomes == {True, False}
