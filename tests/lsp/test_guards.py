"""The server shows what a project's guards find, and follows `pyproject.toml`."""

import onnx

from tests.support.networks import blocks

TEXT = """<ir_version: 9, opset_import: ["" : 18]>
g (float[2] x) => (float[2] y) {
  y = Relu(x)
}"""


def codes(problems):
    return [problem["code"] for problem in problems]


async def test_a_text_gets_the_findings_on_their_lines(client, tmp_path):
    project, model = tmp_path / "pyproject.toml", tmp_path / "model.onnxtxt"
    project.write_text("[tool.graphdot]\nallow-ops = ['Tanh']")
    model.write_text(TEXT)
    uri = client.open(model)
    (found,) = await client.diagnostics(uri, bool)
    assert (found["code"], found["range"]["start"]) == ("forbidden-op", {"line": 2, "character": 6})

    project.write_text("[tool.graphdot]\nallowed-ops = ['Relu']")
    (found,) = await client.diagnostics(uri, lambda listed: codes(listed) == ["bad-guard"])
    assert "did you mean" in found["message"]


async def test_a_binary_models_picture_lists_them(client, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.graphdot]\nmax-parameters = 10")
    onnx.save(blocks(2).proto(), tmp_path / "model.onnx")
    uri = (tmp_path / "model.onnx").as_uri()
    while not (problems := (await client.render(uri))["problems"]):
        await client.changed(uri, "shapes")
    assert codes(problems) == ["over-budget"]
