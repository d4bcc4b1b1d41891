"""`graphdot check` holds a model to flags and to `[tool.graphdot]`."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import graphdot
from graphdot.cli.main import main
from tests.support.files import ROOT, corpus
from tests.support.networks import Network

PARAMETERS = 8 * 16 + 16


def network(rows="batch", op="Relu"):
    net = Network("none")
    x = net.linear(net.input("x", ["batch", rows, 8]), [], "", (8, 16))
    net.output(net.op(op, [x], name="act", output="y"))
    return net


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Gives the status and the codes, in a folder that holds `model.onnx`."""
    monkeypatch.chdir(tmp_path)
    onnx.save(network(4).proto(), "model.onnx")

    def run(*flags, model="model.onnx"):
        status = main(["check", str(model), "--json", *flags])
        run.answer = json.loads(capsys.readouterr().out or "{}")
        run.messages = [found["message"] for found in run.answer.get("diagnostics", [])]
        return status, [found["code"] for found in run.answer.get("diagnostics", [])]

    return run


@pytest.mark.parametrize(
    ("flag", "total"),
    [
        ("--max-parameters", PARAMETERS),
        ("--max-bytes", 4 * PARAMETERS),
        ("--max-flops", 4 * 16 * (2 * 8 + 2)),
    ],
)
def test_a_budget_holds_up_to_its_limit(check, flag, total):
    assert check(flag, str(total)) == (0, [])
    assert check(flag, str(total - 1)) == (1, ["over-budget"])
    assert f"{total:,}" in check.messages[0]


@pytest.mark.parametrize(
    ("limit", "status"), [("0.5KiB", 1), ("0.6 kB", 0), ("1e3", 0), ("5_75", 1), ("-1", 2)]
)
def test_limits_have_units(check, limit, status):
    assert check(f"--max-bytes={limit}")[0] == status


def test_seven_b_parameters_are_not_taken_for_seven(check):
    assert check("--max-parameters", "7B")[0] == 2


def test_a_total_that_is_not_known_fails_until_it_is_pinned(check):
    onnx.save(network("rows").proto(), "model.onnx")
    assert check("--max-flops", "1T") == (1, ["over-budget"])
    assert "rows" in check.messages[0]
    assert check("--max-flops", "1T", "--dim", "rows=4") == (0, [])


def test_an_op_without_a_rule_makes_a_total_a_lower_bound(check):
    onnx.save(network(4, "Hardmax").proto(), "model.onnx")
    assert check("--max-flops", "1T") == (1, ["over-budget"])
    assert "Hardmax" in check.messages[0]


def test_a_forbidden_op_is_reported_on_its_node(check):
    assert check("--allow-ops", "MatMul,Add", "--allow-ops", "Relu") == (0, [])
    assert check("--allow-ops", "MatMul, Add") == (1, ["forbidden-op"])
    assert check.answer["diagnostics"][0]["node"] == "act"


def test_another_domains_op_does_not_pass_for_the_standard_one(check):
    model = ROOT / "tests/cases/foreign_relu.onnx"
    nodes = onnx.load(model).graph.node
    plain = ",".join(node.op_type for node in nodes)
    assert "forbidden-op" in check("--allow-ops", plain, model=model)[1]
    full = ",".join(f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes)
    assert "forbidden-op" not in check("--allow-ops", full, model=model)[1]


def test_a_saved_model_is_held_to_what_its_signatures_run(check):
    check("--shapes", "off", "--allow-ops", "Const", model=corpus("tf-saved/half_plus_two_tf2"))
    named = {re.search("'(.*)'", message)[1] for message in check.messages}
    assert "Mul" in named
    assert not named & {"SaveV2", "RestoreV2", "AssignVariableOp"}


def test_pyproject_sets_guards_and_flags_outrank_it(check, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        "\ufeff[tool.graphdot]\r\nmax-parameters = 10\r\n", encoding="utf-8"
    )
    assert check() == (1, ["over-budget"])
    assert check("--max-parameters", "1K") == (0, [])
    assert check("--no-config") == (0, [])
    assert check("--ignore", "over-budget") == (0, [])


def test_the_nearest_table_counts_and_patterns_add_to_it(check, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy("model.onnx", "models/small.onnx")
    (tmp_path / "models/pyproject.toml").write_text("[project]\nname = 'other'")
    table = (
        "[tool.graphdot]\nallow-ops = ['MatMul', 'Add']\n[tool.graphdot.models.'models/s*']\nmax-bytes = 1"
    )
    (tmp_path / "pyproject.toml").write_text(table)
    assert check() == (1, ["forbidden-op"])
    assert check(model="models/small.onnx") == (1, ["over-budget", "forbidden-op"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tool.graphdot]\nmax-parameter = 1", "did you mean 'max-parameters'"),
        ("[tool.graphdot]\nweights = 'yes'", "true or false"),
        ("[tool.graphdot.models.other]\nmax-flops = 'much'", "max-flops"),
        ("[tool.graphdot]\nmax-flops = ", "line 2"),
    ],
)
def test_a_mistake_in_pyproject_is_named(check, tmp_path, text, cause):
    (tmp_path / "pyproject.toml").write_text(text + "\n")
    assert check()[0] == 2
    assert "pyproject.toml" in check.answer["error"]
    assert cause.replace("'", "") in check.answer["error"].replace("'", "")


def test_a_broken_pyproject_without_the_table_changes_nothing(check, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project")
    assert check() == (0, [])


def test_python_has_the_same_guards():
    problems = graphdot.check(network(4).proto(), max_parameters=PARAMETERS - 1, allow_ops={"MatMul", "Add"})
    assert [problem.code for problem in problems] == ["over-budget", "forbidden-op"]


def test_annotations_keep_names_as_text(check, capsys):
    net = network(4)
    net.nodes[-1].name = "50%\n::error::forged"
    onnx.save(net.proto(), "a,b.onnx")
    assert main(["check", "a,b.onnx", "--allow-ops", "MatMul,Add", "--format", "github"]) == 1
    assert capsys.readouterr().out == (
        "::error file=a%2Cb.onnx,title=forbidden-op::"
        "50%25%0A::error::forged: the op 'Relu' is not allowed here\n"
    )


def test_sarif_is_one_log_with_places_and_failures(check, capsys):
    shutil.copy(ROOT / "tests/cases/misspelt_input.pbtxt", "my graph.pbtxt")
    check("--shapes", "off", model="my graph.pbtxt")
    (expected,) = check.answer["diagnostics"]
    assert main(["check", "my graph.pbtxt", "absent.onnx", "--shapes", "off", "--format", "sarif"]) == 2
    log = json.loads(capsys.readouterr().out)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert log["version"] == "2.1.0"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == expected["code"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20graph.pbtxt"},
        "region": {"startLine": expected["line"], "startColumn": expected["column"]},
    }
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_gives_a_file_above_the_current_folder_its_full_uri(check, tmp_path, monkeypatch, capsys):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    assert main(["check", "../model.onnx", "--shapes", "off", "--allow-ops", "Add", "--format", "sarif"]) == 1
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    places = {each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in run["results"]}
    assert places == {(tmp_path / "model.onnx").as_uri()}


@pytest.mark.parametrize("pins", [{"dims": {"batch": "many"}}, {"input_shapes": {"x": "wide"}}])
def test_check_refuses_a_bad_pin_in_the_same_words_as_shapes(check, pins):
    messages = set()
    for ask in (graphdot.check, graphdot.shapes):
        with pytest.raises(graphdot.InvalidOption) as refusal:
            ask("model.onnx", **pins)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_the_manuals_lines_make_git_diff_use_graphdot(check, tmp_path):
    lines = re.search(r"```sh\n(echo .*?)```", (ROOT / "docs/guards.md").read_text(encoding="utf-8"), re.S)[1]
    onnx.save(network(4, "Tanh").proto(), "new.onnx")
    script = f"git init -q; {lines}git add model.onnx; mv new.onnx model.onnx; git diff"
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    result = subprocess.run(
        ["sh", "-ec", script], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Tanh" in result.stdout


def test_only_a_change_that_breaks_a_caller_fails_the_baseline(check):
    onnx.save(network("rows").proto(), "free.onnx")
    assert check("--baseline", "model.onnx", model="free.onnx") == (0, [])
    assert check("--baseline", "free.onnx") == (1, ["signature-changed"])
    assert check.answer["diagnostics"][0]["node"] == "x"
    assert check("--baseline", "absent.onnx")[0] == 2
    assert "the baseline absent.onnx" in check.answer["error"]


def test_a_nan_fails_only_with_the_guard(check):
    net = network(4)
    net.weights[1].CopyFrom(numpy_helper.from_array(np.full(16, np.nan, np.float32), net.weights[1].name))
    onnx.save(net.proto(), "bad.onnx")
    assert check("--weights") == check(model="bad.onnx") == (0, [])
    assert check("--weights", model="bad.onnx") == (1, ["bad-weight"])
    assert "16 NaNs" in check.messages[0]


def test_weights_that_are_missing_do_not_pass_for_sound(check):
    status, codes = check("--weights", model=ROOT / "tests/cases/missing_weights.onnx")
    assert (status, codes[-1]) == (1, "bad-weight")
