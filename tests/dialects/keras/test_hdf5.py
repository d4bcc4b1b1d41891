"""The reader of HDF5's structure, against h5py."""

import io
import random

import h5py
import numpy as np
import pytest

from graphdot.dialects.keras.hdf5 import Hdf5File
from graphdot.errors import UnreadableFile
from graphdot.storage.sources import MemorySource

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
