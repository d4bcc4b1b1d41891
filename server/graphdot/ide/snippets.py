"""A new node in the LSP's snippet syntax."""

import re

from graphdot.dialects.text_form import TextForm
from graphdot.ir.signature import OpSignature

# Holds the place of a tab stop while the text around it is escaped.
_STOP = "\0"


def node_snippet(form: TextForm, node_field: str, signature: OpSignature) -> str:
    """With its required inputs and attributes."""
    stops: list[str] = []

    def editable(text: str) -> str:
        stops.append(text)
        return f"{_STOP}{len(stops)}{_STOP}"

    def tab_stop(match: re.Match[str]) -> str:
        number = int(match[1])
        return f"${{{number}:{_escaped(stops[number - 1], '$}')}}}"

    text = _escaped(form.node_text(node_field, signature, editable), "$")
    return re.sub(f"{_STOP}(\\d+){_STOP}", tab_stop, text)


def _escaped(text: str, special: str) -> str:
    return re.sub(rf"[\\{special}]", r"\\\g<0>", text)
