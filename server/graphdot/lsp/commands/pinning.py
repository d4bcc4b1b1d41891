"""The commands behind the form that pins shapes."""

from collections.abc import Mapping
from contextlib import closing
from typing import TypedDict

from graphdot.dialects.registry import dialect_of
from graphdot.inference.engine import Frameworks
from graphdot.inference.inputs import open_dimensions
from graphdot.inference.pins import Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.count import value_at
from graphdot.ir.graph import Model
from graphdot.ir.members import Declared, Member
from graphdot.ir.types import UNKNOWN, Shape
from graphdot.lsp.commands.arguments import FileArgument, PinArgument
from graphdot.lsp.server import Server
from graphdot.text.wording import printable
from graphdot.view.folding import stored_twin


class Pinnable(TypedDict):
    name: str
    # What the file says of it.
    stated: str
    # A value that fits; empty for an input whose rank is not known.
    example: str


class PinnableResult(TypedDict):
    inputs: list[Pinnable]
    dimensions: list[Pinnable]


async def pin_shapes(server: Server, argument: PinArgument) -> None:
    pins = Pins.parse(argument.input_shapes, argument.dims)
    with server.file(argument.uri) as file:
        if pins:
            # A pin that fits no input is refused now, rather than ignored later.
            revision = await file.current()
            await revision.inferred(pins)
        file.pin(pins)
        file.follow()


async def list_pinnable(server: Server, argument: FileArgument) -> PinnableResult:
    with server.file(argument.uri) as file:
        analysis = (await file.current()).analysis
    return await server.background.run(lambda _: _pinnable(analysis))


def _pinnable(analysis: Analysis) -> PinnableResult:
    # No first picture needs this.
    from graphdot.analysis.costs.dimensions import Dimensions

    model = analysis.model
    # Of the file as it is, so that the examples do not follow what is pinned.
    dimensions = Dimensions(Analysis(model))

    def example(shape: Shape) -> str:
        usual = dimensions.example_shape(tuple(dim if isinstance(dim, int) else None for dim in shape))
        sizes = [None if dim is None else dimensions.size(dim) for dim in shape]
        return ",".join(
            str(guess if size is None else value_at(size, dimensions.examples([size])))
            for size, guess in zip(sizes, usual, strict=True)
        )

    inputs: list[Pinnable] = []
    for member, name in _inputs(model).items():
        stated = next(iter(member.stated_types(model.main)), UNKNOWN)
        if stated.shape != ():
            inputs.append(
                {"name": name, "stated": printable(stated.describe()), "example": example(stated.shape or ())}
            )
    named: list[Pinnable] = [
        {"name": name, "stated": "", "example": example((name,))} for name in open_dimensions(analysis)
    ]
    return {"inputs": inputs, "dimensions": named}


def _inputs(model: Model) -> dict[Member, str]:
    """Each by the name on its box. An input that is only a weight's default is left out."""
    engine = dialect_of(model).shape_engine(Frameworks())
    if engine is None:
        return {}
    with closing(engine):
        by_name: Mapping[str, Member] = engine.pinnable_inputs(model.main)
    names: dict[Member, str] = {}
    for name, member in by_name.items():
        if not (isinstance(member, Declared) and stored_twin(model.main, member).role == "initializer"):
            names.setdefault(member, member.label if by_name.get(member.label) is member else name)
    return names
