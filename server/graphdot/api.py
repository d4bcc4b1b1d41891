"""The Python API. Readers and renderers are imported on first use, since every entry point imports this."""

from __future__ import annotations

import base64
import io
import os
import sys
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphdot.errors import InvalidGraph, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem

if TYPE_CHECKING:
    from graphdot.analysis.extract.run import Extracted
    from graphdot.drawing.output import Drawing
    from graphdot.view.cost_report import ModelCosts


def load(source: object, strict: bool = False) -> Model:
    """Reads a path, a graph's protobuf message, a `tf.Graph`, a ConcreteFunction, an ExportedProgram or a
    Keras model.

    A graph with errors still loads, and `check` lists them. With `strict`, the first one raises
    `InvalidGraph`. A source that holds no graph raises `UnreadableFile`.
    """
    model = _read(source)
    for problem in check(model) if strict else ():
        if problem.severity == "error":
            node = f"node {problem.member.label!r}: " if problem.member else ""
            raise InvalidGraph(f"{f'{model.path}: ' if model.path else ''}{node}{problem.message}")
    return model


def check(
    source: object,
    *,
    shapes: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    max_parameters: int | str | None = None,
    max_flops: int | str | None = None,
    max_bytes: int | str | None = None,
    allow_ops: Collection[str] | None = None,
    weights: bool = False,
    runtime: str | None = None,
    runtime_python: str | None = None,
    input_shapes: Mapping[str, str | Sequence[int | None]] | None = None,
    dims: Mapping[str, int] | None = None,
) -> list[Problem]:
    """What is wrong with a model, or with anything that `load` takes. `shapes` adds what inference finds.

    `runtime` (`onnxruntime` or `litert`) adds each reason why that would not load it. The other arguments
    are the guards of docs/guards.md. A runtime, a guard or a pinned size implies `shapes`.
    """
    from graphdot.analysis.analyse import analyse
    from graphdot.analysis.guards.rules import NO_GUARDS
    from graphdot.analysis.loading import LoadChecker, validate_runtimes

    limits = {"max_parameters": max_parameters, "max_flops": max_flops, "max_bytes": max_bytes}
    rules = {"baseline": baseline, "allow_ops": allow_ops, "weights": weights}
    guards = NO_GUARDS.updated({**limits, **rules, "input_shapes": input_shapes, "dims": dims}, Path())
    runtimes = validate_runtimes([] if runtime is None else [runtime])
    infer = shapes or bool(guards or guards.pins or runtimes)
    analysis = analyse(_read(source), infer=infer, pins=guards.pins)
    if runtimes:
        with closing(LoadChecker(runtime_python)) as checker:
            analysis = checker.checked(analysis, runtimes)
    if not guards:
        return list(analysis.problems)
    from graphdot.analysis.guards.run import guard_problems

    return [*analysis.problems, *guard_problems(analysis, guards)]


def render(source: object = None, **options: Any) -> Picture:
    """Draws a model or anything that `load` takes; by default, TensorFlow's default graph.

    docs/pictures.md lists the options. An unknown one, or a bad value, raises `InvalidOption`.
    """
    from graphdot.analysis.overlays.apply import unmatched_note
    from graphdot.drawing.analysis import analysis_for
    from graphdot.drawing.options import RenderOptions
    from graphdot.drawing.picture import draw

    checked = RenderOptions.from_python(**options)
    model = _read(_default_graph() if source is None else source)
    drawing = draw(analysis_for(model, checked), checked)
    if (overlay := drawing.style.analysis.overlay) and overlay.unmatched:
        warnings.warn(unmatched_note(overlay), stacklevel=2)
    return Picture(
        drawing,
        [model],
        checked.display_width,
        f"in the {checked.style} style, {len(drawing.style.scene.boxes):,} boxes",
    )


def costs(
    source: object,
    *,
    input_shapes: Mapping[str, str | Sequence[int | None]] | None = None,
    dims: Mapping[str, int] | None = None,
) -> ModelCosts:
    """Parameters, memory and FLOPs, also by module. `input_shapes` and `dims` pin free sizes."""
    from graphdot.analysis.analyse import analyse
    from graphdot.drawing.options import RenderOptions
    from graphdot.inference.pins import Pins
    from graphdot.view.cost_report import ModelCosts

    model = _read(source)
    pins = Pins.parse(input_shapes or {}, dims or {})
    return ModelCosts(analyse(model, pins=pins), RenderOptions.from_python())


def extract(
    source: object,
    path: str | os.PathLike[str],
    *,
    outputs: str | Sequence[str],
    inputs: str | Sequence[str] = (),
    graph: str = "",
    force: bool = False,
) -> Extracted:
    """Writes the part between `inputs` and `outputs` to `path`, which only `force` may replace.

    `graph` names the function or the subgraph to cut, if several have these names.
    """
    from graphdot.analysis.analyse import analyse
    from graphdot.analysis.extract.run import extract_named
    from graphdot.analysis.extract.target import check_target

    model = _read(source)
    check_target(model, Path(path), force=force)
    cuts, ends = ([names] if isinstance(names, str) else list(names) for names in (inputs, outputs))
    return extract_named(analyse(model), cuts, ends, Path(path), within=graph, force=force)


class Picture:
    """What `render` gives. It is laid out when first shown or saved."""

    def __init__(self, drawing: Drawing, models: Sequence[Model], width: str, description: str) -> None:
        self._drawing = drawing
        self._width = width
        self._description = description
        self._models = models
        self._contents: dict[str, bytes] = {}

    def __repr__(self) -> str:
        return f"<Picture {self._description}>"

    @property
    def dot(self) -> str:
        return self._drawing.dot

    @property
    def svg(self) -> str:
        return self._content("svg").decode()

    def save(self, path: str | os.PathLike[str], format: str | None = None, *, force: bool = False) -> None:
        """Writes `dot`, `svg`, `png` or `pdf`: by default what the extension says, else SVG.

        A file that is no picture is replaced only with `force`.
        """
        from graphdot.drawing.output import format_for
        from graphdot.drawing.saving import check_destination, save_picture

        check_destination(Path(path), *self._models, force=force)
        save_picture(Path(path), self._content(format or format_for(path)))

    def _repr_html_(self) -> str:
        """An image, since the ids of two inline pictures on one page would clash."""
        width = self._width + "px" * self._width[-1].isdigit()
        data = base64.b64encode(self._content("svg")).decode()
        return f'<img alt="A model graph" style="width: {width}" src="data:image/svg+xml;base64,{data}">'

    def _repr_svg_(self) -> str:
        return self.svg

    def _content(self, format: str) -> bytes:
        if format not in self._contents:
            drawing = self._drawing.converted(format)
            if drawing.dot != self.dot:
                warnings.warn(drawing.notes[-1], stacklevel=3)
            self._contents[format] = drawing.data
        return self._contents[format]


def _read(source: Any) -> Model:
    from graphdot.reading.read import read_bytes, read_message, read_path

    if isinstance(source, Model):
        return source
    if isinstance(source, str | os.PathLike):
        try:
            return read_path(Path(source))
        except UnreadableFile as error:
            error.args = (f"{os.fspath(source)}: {error}",)
            raise
    # Recognised by what they can do, so that no framework is ever imported here.
    graph = getattr(source, "graph", None) if hasattr(source, "structured_outputs") else None
    if hasattr(graph or source, "as_graph_def"):
        return read_message((graph or source).as_graph_def(add_shapes=True))
    if hasattr(source, "DESCRIPTOR") and hasattr(source, "SerializeToString"):
        return read_message(source)
    if hasattr(source, "graph_signature") and "torch.export" in sys.modules:
        saved = io.BytesIO()
        sys.modules["torch.export"].save(source, saved)
        return read_bytes(saved.getvalue())
    if hasattr(source, "count_params") and hasattr(source, "save"):
        return read_bytes(_saved_by_keras(source))
    hint = "; call its get_concrete_function first" if hasattr(source, "get_concrete_function") else ""
    hint = "; pass torch.export.export(model, inputs)" if hasattr(source, "named_parameters") else hint
    raise TypeError(
        f"cannot read a graph from {type(source).__name__}: "
        "expected a path, a GraphDef, a tf.Graph, a ConcreteFunction, "
        f"an ExportedProgram, a Keras model or a ModelProto{hint}"
    )


def _saved_by_keras(model: Any) -> bytes:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        try:
            model.save(str(path))
        except (NotImplementedError, TypeError, ValueError) as error:
            raise UnreadableFile(f"Keras cannot save this model: {' '.join(str(error).split())}") from error
        return path.read_bytes()


def _default_graph() -> object:
    tensorflow = sys.modules.get("tensorflow")
    if tensorflow is None:
        raise TypeError("render needs a source, since TensorFlow is not imported and so has no default graph")
    return tensorflow.compat.v1.get_default_graph()
