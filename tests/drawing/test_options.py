import argparse
import json

import pytest

from graphdot import GraphDotError, InvalidOption
from graphdot.cli import render as command
from graphdot.drawing.options import RenderOptions, list_options
from tests.support.files import ROOT
from tests.support.pictures import EXAMPLES


def run(*arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args([str(EXAMPLES / "convnet.onnx"), *map(str, arguments)]))


def test_spellings_and_defaults():
    assert RenderOptions.from_json(
        {"colorBy": "device", "shapes": "wait", "depth": None}
    ) == RenderOptions.from_python(color_by="device")
    assert RenderOptions.from_json({}).shapes == "ready"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"colourBy": "device"}, "'colourBy'; did you mean colorBy"),
        ({"style": "fancy"}, "'fancy' for style: expected one of default, scopes, devices, tensors"),
        ({"collapse": "("}, "for collapse: expected auto, all, none or a regular expression"),
        ({"depth": -1}, "for depth"),
        ({"depth": True}, "whole number"),
        ({"deadline": float("nan")}, "for deadline"),
        ({"open": "key"}, "list of strings"),
        ({"recursive": "yes"}, "true or false"),
        ({"opColor": 'red" onload="'}, "for opColor"),
        ({"colors": {"Const": 3}}, "for colors"),
        ({"prefix": "a:b"}, "for prefix"),
        ({"nodeCost": "speed"}, "bytes.* JSON file"),
        (["style"], "must be an object"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(InvalidOption, match=complaint):
        RenderOptions.from_json(options)


def test_the_listed_defaults_are_accepted_and_every_option_is_documented():
    listed = json.loads(json.dumps(list_options()))
    assert RenderOptions.from_json(
        {each["name"]: each["default"] for each in listed}
    ) == RenderOptions.from_json({})
    manual = (ROOT / "docs" / "pictures.md").read_text(encoding="utf-8")
    assert [each["name"] for each in listed if f"`{each['name']}`" not in manual] == []


def test_the_command_takes_its_format_from_the_extension(tmp_path):
    for name, start in (("a.png", b"\x89PNG"), ("a.dot", b"digraph"), ("a.picture", b"<?xml")):
        assert run("-o", tmp_path / name, "--shapes", "off") == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(GraphDotError, match="cannot write"):
        run("-o", tmp_path / "absent" / "a.dot", "--shapes", "off")


def test_flags(capsysbinary):
    run(
        "--format",
        "dot",
        "--style",
        "tensors",
        "--plain",
        "--op-color",
        "yellow",
        "--rankdir",
        "LR",
        "--shapes",
        "off",
    )
    dot = capsysbinary.readouterr().out.decode()
    assert all(part in dot for part in ("octagon", "fillcolor=yellow", "rankdir=LR"))
    run("--format", "dot", "--dim", "batch=5", "--focus", "/stem/Relu", "--depth", "0")
    assert "5×8×28×28" in capsysbinary.readouterr().out.decode()
    with pytest.raises(InvalidOption, match="--color-by: expected one of category, device"):
        run("--color-by", "mood")
