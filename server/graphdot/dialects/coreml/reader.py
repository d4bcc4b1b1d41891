"""Core ML's `Model` message as a model of the IR."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphdot.dialects.coreml import features
from graphdot.dialects.coreml.graphs import Names, graph_body, model_of
from graphdot.dialects.coreml.manifest import MODEL
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.network import image_axes, network_members
from graphdot.dialects.coreml.parameters import Parameters, model_attributes
from graphdot.dialects.coreml.program import function_members
from graphdot.dialects.coreml.schema import message_type
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.types import format_shape
from graphdot.protobuf import wire
from graphdot.protobuf.binary import decoded
from graphdot.protobuf.schema import Proto
from graphdot.storage.sources import Source
from graphdot.text.wording import first_few

_CONVERTER = "com.github.apple.coremltools."
_CONVERSION = {f"{_CONVERTER}source": "converted from", f"{_CONVERTER}version": "converted by coremltools"}


def read_binary(source: Source) -> Model:
    spec = decoded(source, lambda file, size: wire.read_without_weights(file, 0, size, message_type(MODEL)))
    if not spec.WhichOneof("Type"):
        raise UnreadableFile("it is a kind of Core ML model that is newer than GraphDot, or it is damaged")
    main, *others = _functions(spec) or ["main"]
    bodies = [graph_body(main, "main", _members(spec, main))]
    bodies += [graph_body(name, "function", _members(spec, name)) for name in others]
    return replace(model_of(bodies, dict(_header(spec, main))), source=source, build_proto=lambda: spec)


def _functions(spec: Proto) -> list[str]:
    """The default one first. Only an ML program has any."""
    default = spec.description.defaultFunctionName or "main"
    return sorted(spec.mlProgram.functions, key=lambda name: (name != default, name))


def _description(spec: Proto, function: str) -> Proto:
    return next((each for each in spec.description.functions if each.name == function), spec.description)


def _members(spec: Proto, function: str) -> list[Member]:
    kind, description = spec.WhichOneof("Type") or "", _description(spec, function)
    if kind == "mlProgram" and function in spec.mlProgram.functions:
        return function_members(spec.mlProgram.functions[function], description.input)
    if kind.startswith("neuralNetwork"):
        return network_members(getattr(spec, kind), description)
    if kind.startswith("pipeline"):
        pipeline = spec.pipeline if kind == "pipeline" else getattr(spec, kind).pipeline
        given = [*pipeline.names, *[""] * len(pipeline.models)]
        return _stages(description, list(zip(given, pipeline.models, strict=False)))
    if kind == "mlProgram":
        raise UnreadableFile("the file is damaged (its program has no function); download or export it again")
    return _stages(description, [(kind, spec)])


def _stages(description: Proto, stages: Sequence[tuple[str, Proto]]) -> list[Member]:
    names = Names()
    members: list[Member] = [
        features.input_feature(each) for each in (*description.input, *description.state)
    ]
    for member in members:
        names.write(member.name)
    members += [_stage(name or f"model{n}", spec, names) for n, (name, spec) in enumerate(stages)]
    return members + [
        Feature("output", each.name, features.feature_type(each.type), reads=names.read(each.name))
        for each in description.output
    ]


def _stage(name: str, spec: Proto, names: Names) -> Operation:
    kind, function = spec.WhichOneof("Type") or "", next(iter(_functions(spec)), "main")
    description = _description(spec, function)
    node = Operation("model", kind, name)
    taken = [each.name for each in description.input]
    given = {each.name: features.feature_type(each.type) for each in description.output}
    if kind.startswith(("neuralNetwork", "pipeline", "mlProgram")):
        members = _members(spec, function)
        node.inner = [(kind, graph_body(kind, "subgraph", members))]
        # A body's ends go by position, and a program may have another order than its description.
        ends = [member for member in members if isinstance(member, Feature)]
        taken = [end.name for end in ends if end.kind == "input"]
        given = {
            end.name: end.type.refined(given.get(end.name, end.type)) if kind == "mlProgram" else end.type
            for end in ends
            if end.kind == "output"
        }
    elif kind:
        node.options = model_attributes(getattr(spec, kind))
    optional = {each.name for each in description.input if each.type.isOptional}
    node.formals = tuple(taken)
    node.inputs = tuple(
        "" if each in optional and each not in names.current else names.read(each) for each in taken
    )
    node.defines, node.output_types = tuple(map(names.write, given)), tuple(given.values())
    return node


def _header(spec: Proto, function: str) -> Iterator[tuple[str, str]]:
    kind, metadata = spec.WhichOneof("Type"), spec.description.metadata
    params, description = getattr(spec, kind), _description(spec, function)
    yield "kind", kind
    yield "specification version", str(spec.specificationVersion)
    if kind == "mlProgram":
        yield "opset", params.functions[function].opset
    yield "description", metadata.shortDescription
    yield "author", metadata.author
    yield "version", metadata.versionString
    yield "license", metadata.license
    yield "updatable", "true" * spec.isUpdatable
    yield "predicted feature", description.predictedFeatureName
    for key in sorted(metadata.userDefined):
        yield _CONVERSION.get(key, f"metadata {key}"), metadata.userDefined[key]
    is_network = kind.startswith("neuralNetwork")
    yield from _features(description, image_axes(params) if is_network else 1)
    for step in params.preprocessing if is_network else ():
        settings = Parameters().add(step).attributes
        described = (f"{key} {value.describe()}" for key, value in settings.items() if key != "featureName")
        yield f"preprocessing of {step.featureName or 'the image'}", ", ".join(described)
    if kind == "neuralNetworkClassifier":
        labels = [*params.stringClassLabels.vector, *map(str, params.int64ClassLabels.vector)]
        yield "classes", f"{len(labels):,}: {first_few(labels, 5)}"
        yield "class labels", ", ".join(labels)


def _features(description: Proto, axes: int) -> Iterator[tuple[str, str]]:
    for each in (*description.input, *description.output):
        yield f"about {each.name}", each.shortDescription
        if each.type.HasField("imageType"):
            colours = Parameters().add(each.type.imageType).attributes["colorSpace"]
            yield f"image {each.name}", str(colours.value)
    for each in description.input:
        if allowed := features.allowed_shapes(each.type, axes):
            default = format_shape(features.default_shape(each.type, axes))
            listed = " or ".join(shapes.describe() for shapes in allowed)
            yield f"shapes of {each.name}", listed + f"; by default {default}" * bool(default)
