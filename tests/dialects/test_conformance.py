"""What the layers above rely on in every dialect of the registry. Samples are found by their content."""

import functools
import json
import subprocess
import sys

import pytest

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.analysis.report import model_json
from graphdot.analysis.tensors.survey import survey
from graphdot.dialects.registry import MANIFESTS, NAMES, load
from graphdot.dialects.text_form import TextForm
from graphdot.errors import UnreadableFile
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo
from graphdot.reading.read import as_text, read_path, read_text
from graphdot.view.request import PLANS
from tests.support.files import ROOT, SHARED, shared
from tests.support.own_models import is_sound, own_models, small_models_in

CUTS = 12
FORMATS = [(name, row.name) for name in NAMES for row in MANIFESTS[name].formats]


@functools.cache
def small_models():
    models = [*own_models(), *small_models_in(SHARED / "corpus", SHARED / "models")]
    return sorted(models, key=lambda model: (model.path.stat().st_size, model.path))


@functools.cache
def samples_of(format_name):
    """Of the sound binaries and of the sound texts: the smallest, the largest and one between."""
    models = [model for model in small_models() if model.format == format_name and is_sound(model)]
    chosen = []
    for is_binary in (True, False):
        alike = [model for model in models if (model.text is None) == is_binary]
        chosen += [alike[0], alike[len(alike) // 2], alike[-1]] if alike else []
    return list(dict.fromkeys(chosen))


@pytest.fixture(params=FORMATS, ids=lambda pair: pair[1])
def samples(request):
    dialect, format_name = request.param
    found = samples_of(format_name)
    assert found, f"no sound {format_name} file was found; add one to tests/dialects/{dialect}/"
    assert {model.dialect for model in found} == {dialect}
    return found


@pytest.mark.parametrize("folder", ["corpus", "models"])
def test_other_projects_files_are_among_the_samples(folder):
    place = shared(folder)
    assert any(model.path.is_relative_to(place) for model in small_models())


@pytest.mark.parametrize("name", NAMES)
def test_the_manifest_fits_the_dialect(name):
    manifest, forms = MANIFESTS[name], load(name).text_forms
    assert manifest.formats
    assert manifest.binary or manifest.text
    assert {clue.form for clue in manifest.text} <= forms.keys()
    assert all(isinstance(form, TextForm) for form in forms.values())


def test_each_model_has_a_format_that_only_its_manifest_lists():
    assert len({format_name for _, format_name in FORMATS}) == len(FORMATS)
    assert {(model.dialect, model.format) for model in small_models()} <= set(FORMATS)


def test_keys_are_unique_and_lead_back(samples):
    for model in samples:
        assert len({graph.id for graph in model.graphs}) == len(model.graphs), model
        for graph in model.graphs:
            for member in (*graph.nodes, *graph.declared):
                assert model.find(graph.keys[member]) == (graph, member), model


def test_inputs_resolve(samples):
    inputs = [
        (graph, node, ref)
        for model in samples
        for graph in model.graphs
        for node in graph.nodes
        for ref in node.refs
        if ref.symbol
    ]
    assert inputs
    for graph, node, ref in inputs:
        value = graph.resolve(ref)
        assert value, (graph.model, node, ref)
        assert node in graph.users(ref.symbol), (graph.model, node, ref)
        assert value.producer in value.graph.keys, (graph.model, node, ref)


def test_every_node_has_an_info(samples):
    nodes = [node for model in samples for graph in model.graphs for node in graph.nodes]
    assert all(isinstance(node.info, OpInfo) for node in nodes)
    catalogued = [node for node in nodes if node.catalogued]
    assert not catalogued or any(node.info != UNKNOWN_OP for node in catalogued)


def test_checks_costs_and_json(samples):
    for model in samples:
        analysed = analyse(model)
        assert all(problem.message for problem in analysed.problems), model
        costs = graphdot.costs(model)
        listed = json.loads(json.dumps(model_json(analysed, costs, costs.scope_paths), allow_nan=False))
        assert listed["format"] == model.format
        assert [len(graph["nodes"]) for graph in listed["graphs"]] == list(map(len, model.graphs)), model


def test_weights_share_a_place_only_if_they_are_equal(samples):
    for model in samples:
        places = {}
        for each in survey(model) if not model.text else ():
            if (payload := each.stored.tensor.payload) and each.statistics:
                found = each.statistics.min, each.statistics.max
                assert places.setdefault(payload, found) == found, (model, each.stored.name)


@pytest.mark.parametrize("style", PLANS)
def test_every_style_draws(samples, style):
    for model in samples:
        assert "label=" in graphdot.render(model, style=style).dot, model
    assert 'class="node' in graphdot.render(samples[0], style=style).svg


def test_a_model_equals_itself_and_its_text(samples):
    for model in samples:
        assert not graphdot.diff(model, model.path), model
        if model.text is None and load(model.dialect).text_forms:
            text = read_text(as_text(model))
            assert text.dialect == model.dialect
            found = graphdot.diff(model, text)
            assert not found, f"{model}\n{found}"


def test_an_extracted_part_reads_back(samples, tmp_path):
    for number, model in enumerate(samples):
        node = inner_node(model.main)
        target = tmp_path / f"part{number}"
        extract = functools.partial(graphdot.extract, model, target, outputs=node.output_name(0) or node.name)
        if load(model.dialect).writer is None:
            with pytest.raises(graphdot.GraphDotError):
                extract()
            assert not target.exists()
            continue
        written = extract()
        part = graphdot.load(written.path, strict=True)
        assert (part.dialect, len(part.main)) == (model.dialect, written.nodes), model
        assert node.op in {kept.op for kept in part.main.nodes}, model


def inner_node(graph):
    """The first with an output, an input and a consumer, or with as many of these as any has."""
    return max(
        graph.nodes,
        key=lambda node: (bool(node.output_count(graph)), any(node.uses), bool(graph.consumers(node))),
    )


def test_a_cut_file_gives_one_clear_error_or_diagnostics(samples, tmp_path):
    for number, model in enumerate(samples):
        whole, complaints = model.path.read_bytes(), 0
        for cut in range(1, CUTS):
            path = tmp_path / f"cut_{number}_{cut}"
            path.write_bytes(whole[: len(whole) * cut // CUTS])
            try:
                # A cut between two fields, or in a comment, may leave a sound file.
                complaints += bool(graphdot.check(read_path(path)))
            except UnreadableFile as error:
                assert len(str(error).splitlines()) == 1, (model, cut)
                complaints += 1
        assert complaints, model


def dialect_modules_after(statement, *arguments):
    """What a new process has loaded from the dialects' folders, less their manifests."""
    program = f"import sys, graphdot; {statement}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folders = tuple(f"graphdot.dialects.{name}." for name in NAMES)
    return {
        name for name in done.stdout.split() if name.startswith(folders) and not name.endswith(".manifest")
    }


@pytest.mark.parametrize("module", ["graphdot", "graphdot.reading.read", "graphdot.cli.serve"])
def test_starting_loads_no_dialect(module):
    assert dialect_modules_after(f"import {module}") == set()


def test_opening_a_file_loads_only_its_dialect(samples):
    paths = [model.path for model in samples]
    loaded = dialect_modules_after("[graphdot.load(path).graphs for path in sys.argv[1:]]", *paths)
    assert {name.split(".")[2] for name in loaded} == {samples[0].dialect}


def test_a_binary_is_read_and_checked_without_what_only_other_abilities_need():
    statement = "graphdot.check(sys.argv[1], shapes=False)"
    loaded = dialect_modules_after(statement, str(ROOT / "examples/convnet.onnx"))
    assert "graphdot.dialects.onnx.reader" in loaded
    assert not {"writer", "syntax", "json_form", "inference"} & {name.split(".")[3] for name in loaded}
