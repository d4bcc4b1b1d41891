"""No damage to a Core ML model, or to its text, gives more than one line or a diagnostic."""

import random
import re
import shutil

import pytest

import graphdot
from graphdot.dialects.coreml.schema import message_type
from graphdot.reading.read import as_text, read_text
from tests.dialects.coreml.support import ALL, MODELS, SPEC, spec_of

ROUNDS = 12
NUMBERS = (0, 1, 2, 3, 7, 2**31 - 1)


def complains(read):
    try:
        model = read()
        assert graphdot.render(model).dot and graphdot.costs(model)
        graphdot.weights(model)
        as_text(model)
        return bool(graphdot.check(model, shapes=True))
    except graphdot.UnreadableFile as error:
        assert "\n" not in str(error)
        return True


def places(message):
    """Each field that is set, at any depth."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            is_list = field.name in message_type(message.DESCRIPTOR.full_name).repeated
            for inner in value.values() if hasattr(value, "keys") else value if is_list else [value]:
                yield from places(inner) if hasattr(inner, "ListFields") else ()


def change_a_field(rng, spec):
    message, field = rng.choice(list(places(spec)))
    value = getattr(message, field.name)
    if type(value) is int:
        setattr(message, field.name, rng.choice(NUMBERS))
    elif type(value) is str:
        setattr(message, field.name, rng.choice(["", "x", "const", "cond", "while_loop", "conv", 'a"\n']))
    elif hasattr(value, "append") and rng.random() < 0.7:
        value.pop() if rng.random() < 0.5 else value.append(value[0])
    else:
        message.ClearField(field.name)


@pytest.fixture(params=ALL)
def name(request):
    return request.param


def test_a_damaged_file(tmp_path, name):
    rng, path = random.Random(name), tmp_path / name
    if name.endswith(".mlpackage"):
        path = shutil.copytree(MODELS / name, path) / SPEC
    whole, complaints = spec_of(name).SerializeToString(deterministic=True), 0
    for turn in range(ROUNDS):
        spec, data = spec_of(name), bytearray(whole)
        if turn % 3:
            for _ in range(rng.randint(1, 3)):
                change_a_field(rng, spec) if spec.ListFields() else None
            data = spec.SerializeToString()
        else:
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        complaints += complains(lambda: graphdot.load(path))
    assert complaints
    for size in rng.sample(range(1, len(whole)), ROUNDS):
        path.write_bytes(whole[:size])
        with pytest.raises(graphdot.UnreadableFile, match=r"\A.*\Z"):
            graphdot.load(path)


def test_a_damaged_text(name):
    rng, whole = random.Random(name), as_text(graphdot.load(MODELS / name))
    for _ in range(ROUNDS // 2):
        text = whole
        for _ in range(rng.randint(1, 3)):
            found = rng.choice(
                list(re.finditer(r'"[^"\n]*"|\[[^]]*\]|\w+ \{|\}|\b\d+\b|^ *\w+: .*', text, re.M))
            )
            new = rng.choice(["", '""', '"loop"', '"while_loop"', "[]", "[0]", "-1", "1e99", "block {", "}"])
            text = text[: found.start()] + new + text[found.end() :]
        complains(lambda text=text: read_text(text))
