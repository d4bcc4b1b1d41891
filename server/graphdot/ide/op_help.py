"""An op's signature and documentation, as Markdown."""

from collections.abc import Sequence

from graphdot.ide.markdown import code, plain
from graphdot.ir.signature import AttributeSpec, OpSignature, OpText, Parameter
from graphdot.text.wording import first_few

# Some ops have pages of examples, which do not belong in a hover.
_LONGEST_DESCRIPTION = 1800
_LONGEST_PART = 300
_LISTED_CHOICES = 16


def op_markdown(signature: OpSignature, text: OpText) -> str:
    heading = code(call_form(signature))
    if signature.since_version is not None:
        heading += f" · {plain(signature.domain or 'ai.onnx')}, since opset {signature.since_version}"
    bound = {
        parameter.type_variable or parameter.count_attribute
        for parameter in (*signature.inputs, *signature.outputs)
    }
    attributes = [
        spec
        for spec in signature.attributes.values()
        if spec.name not in bound & signature.constraints.keys()
    ]
    blocks = [
        heading,
        _shortened(text.description) or plain(signature.documentation[:_LONGEST_DESCRIPTION]),
        _list("Inputs", [_parameter(parameter, text) for parameter in signature.inputs]),
        _list("Outputs", [_parameter(parameter, text) for parameter in signature.outputs]),
        _list("Attributes", [_attribute(spec, _brief(text.parts.get(spec.name, ""))) for spec in attributes]),
        _list("Types", [f"{code(name)}: {_choices(types)}" for name, types in signature.constraints.items()]),
    ]
    return "\n\n".join(filter(None, blocks))


def attribute_markdown(signature: OpSignature, spec: AttributeSpec, text: OpText) -> str:
    heading = f"{_attribute(spec, '')} · attribute of {code(signature.name)}"
    return f"{heading}\n\n{text.parts.get(spec.name, '')}".strip()


def op_summary(text: OpText) -> str:
    """The first paragraph and, if that ends in a colon, the formula or the list that it announces."""
    first, *rest = text.description.split("\n\n")
    kept = " ".join(first.split())
    for paragraph in rest:
        if not kept.endswith(":") and kept.count("```") % 2 == 0:
            break
        kept += "\n\n" + paragraph.strip("\n").rstrip()
    return kept


def call_form(signature: OpSignature) -> str:
    inputs, outputs = (", ".join(map(_formal, side)) for side in (signature.inputs, signature.outputs))
    return f"{signature.name}({inputs}) → {outputs or 'nothing'}"


def _formal(parameter: Parameter) -> str:
    return parameter.name + ("…" if parameter.variadic else "?" if parameter.optional else "")


def _parameter(parameter: Parameter, text: OpText) -> str:
    facts = [
        parameter.dtype or parameter.type_variable,
        "optional" * parameter.optional,
        "any number" * parameter.variadic,
    ]
    return _entry(
        parameter.name, plain(", ".join(filter(None, facts))), _brief(text.parts.get(parameter.name, ""))
    )


def _attribute(spec: AttributeSpec, description: str) -> str:
    if_omitted = f"default {code(spec.default.describe())}" if spec.default else "optional"
    facts = [plain(spec.kind), "required" if spec.required else if_omitted]
    facts += [f"one of {_choices(spec.allowed)}"] if spec.allowed else []
    facts += [f"at least {spec.minimum}"] if spec.minimum else []
    return _entry(spec.name, ", ".join(facts), description)


def _entry(name: str, facts: str, description: str) -> str:
    return code(name) + (f" ({facts})" if facts else "") + (f": {description}" if description else "")


def _choices(choices: Sequence[str]) -> str:
    return plain(first_few(choices, _LISTED_CHOICES))


def _list(title: str, entries: Sequence[str]) -> str:
    return "\n".join([f"**{title}**", *(f"- {entry}" for entry in entries)]) if entries else ""


def _brief(text: str) -> str:
    return text if len(text) <= _LONGEST_PART else text[:_LONGEST_PART].rpartition(" ")[0] + " …"


def _shortened(markdown: str) -> str:
    """Cut between paragraphs, and never inside a code block."""
    kept = ""
    for paragraph in markdown.split("\n\n"):
        if len(kept) > _LONGEST_DESCRIPTION - len(paragraph) and kept and kept.count("```") % 2 == 0:
            return kept + "…"
        kept += paragraph + "\n\n"
    return kept.strip()
