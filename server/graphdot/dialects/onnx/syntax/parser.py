"""An error-tolerant parser of ONNX's textual syntax.

It gives the tree that the same model's protobuf text would give, with the positions of this text, so
that everything after it is shared.
"""

import re
from collections.abc import Callable

from graphdot.dialects.onnx.syntax.literals import at_type, meant_type, parse_entry, parse_tensor, parse_type
from graphdot.dialects.onnx.syntax.tokens import Tokens, Unexpected, leaf
from graphdot.errors import UnreadableFile
from graphdot.ir.faults import SyntaxFault, unclosed
from graphdot.limits import MAX_NESTING
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span
from graphdot.text.wording import quoted

_NAME = r'(?:\w++|"[^"\n]*+")'
# After an error, reading goes on at the next line that starts a node or ends a body.
_OUTPUTS = rf"(?:\[[^\]\n]*+\][ \t]*+)?{_NAME}(?:[ \t]*+,[ \t]*+{_NAME}?)*+"
_NEXT_NODE = re.compile(rf'^[ \t]*+(?=\}}|{_OUTPUTS}[ \t]*+=[ \t]*+[\w."]++[^(\n]*+\(|\Z)', re.M)
_NEXT_BODY = re.compile(r"\{[ \t]*+(?=\r?$|#|//)|\{\Z", re.M)
_NEXT_FUNCTION = re.compile(r"^<", re.M)
_ATTRIBUTE_FIELDS = {"INT": "i", "FLOAT": "f", "STRING": "s", "TENSOR": "t", "GRAPH": "g", "TYPE_PROTO": "tp"}
_TYPE_OF_FIELD = {field: name for name, field in _ATTRIBUTE_FIELDS.items()}
# A subgraph lies three messages below its parent: node, attribute, graph.
_MAX_SUBGRAPH_DEPTH = MAX_NESTING // 3


def parse_onnx_text(text: str) -> tuple[list[Field], list[SyntaxFault]]:
    """The fields of a ModelProto."""
    parser = _Parser(text)
    return parser.model(), parser.faults


class _Parser:
    def __init__(self, text: str) -> None:
        self.faults: list[SyntaxFault] = []
        self._tokens = Tokens(text)
        self._depth = 0

    def model(self) -> list[Field]:
        tokens = self._tokens
        fields: list[Field] = []

        def graph_head(own: list[Field]) -> None:
            self._header(fields)
            self._graph_head(own)

        fields.append(self._definition("graph", graph_head))
        while tokens.kind != "end":
            if tokens.text == "<" or tokens.following() in ("(", "<"):
                fields.append(self._definition("functions", self._function_head))
            else:
                self._recover(
                    tokens.unexpected("a function, or the end of the file"), _NEXT_FUNCTION, tokens.span.end
                )
        return fields

    def _definition(self, field_name: str, head: Callable[[list[Field]], None]) -> Field:
        """A graph or a function: whatever `head` reads, and then nodes in braces."""
        tokens, start = self._tokens, self._tokens.span.start
        fields: list[Field] = []
        try:
            head(fields)
            brace = tokens.span
            tokens.expect("{")
        except Unexpected as error:
            brace = error.fault.span
            self._recover(error, _NEXT_BODY, tokens.end)
        while not tokens.take("}"):
            if tokens.kind == "end" or tokens.text == "<":
                if not self.faults or self.faults[-1].span.start < brace.start:
                    self.faults.append(unclosed(brace, "{", tokens.end))
                break
            self._node(fields)
        return tokens.message(field_name, start, fields)

    def _recover(self, error: Unexpected, landmark: re.Pattern[str], start: int) -> None:
        self.faults.append(error.fault)
        found = landmark.search(self._tokens.source, start)
        self._tokens.seek(found.end() - (landmark is _NEXT_FUNCTION) if found else len(self._tokens.source))

    def _header(self, fields: list[Field]) -> None:
        tokens = self._tokens

        def setting() -> None:
            keyword = tokens.name("keyword")
            tokens.expect(":")
            if tokens.take("["):
                values = tokens.separated(lambda: parse_entry(tokens, keyword.text), "]")
            else:
                values = [
                    tokens.number(keyword.text) if tokens.kind == "number" else tokens.name(keyword.text)
                ]
            for value in values:
                value.name_span = keyword.span
            fields.extend(values)

        if tokens.take("<"):
            tokens.separated(setting, ">")

    def _graph_head(self, fields: list[Field]) -> None:
        tokens = self._tokens
        fields.append(tokens.name("name"))
        if tokens.take("("):
            tokens.separated(lambda: self._value("input", fields), ")")
        tokens.expect("=>")
        tokens.expect("(")
        tokens.separated(lambda: self._value("output", fields), ")")
        if tokens.take("<"):
            tokens.separated(lambda: self._value("value_info", fields), ">")

    def _function_head(self, fields: list[Field]) -> None:
        tokens = self._tokens

        def attribute() -> Field:
            return (
                self._attribute("attribute_proto")
                if tokens.following() in (":", "=")
                else tokens.name("attribute")
            )

        def formal(field_name: str) -> None:
            if at_type(tokens) and tokens.following() not in (",", ")"):
                self._value("value_info", fields)
                name = fields[-1].children[0]
                fields.append(leaf(field_name, "string", name.content, name.text))
            else:
                fields.append(tokens.name(field_name))

        self._header(fields)
        fields.append(tokens.name("name"))
        if tokens.take("<"):
            fields += tokens.separated(attribute, ">")
        tokens.expect("(")
        tokens.separated(lambda: formal("input"), ")")
        tokens.expect("=>")
        tokens.expect("(")
        tokens.separated(lambda: formal("output"), ")")
        if tokens.take("<"):
            tokens.separated(lambda: self._value("value_info", fields), ">")

    def _value(self, field_name: str, fields: list[Field]) -> None:
        tokens, start = self._tokens, self._tokens.span.start
        typed = tokens.following() not in (",", ")", ">") and tokens.kind == "name"
        if typed and (near := meant_type(tokens.text)):
            message = f"{quoted(tokens.text)} is not a type; did you mean '{near}'?"
            self.faults.append(SyntaxFault(tokens.span, message, replacement=near))
            tokens.text = near
        of_type = [parse_type(tokens, "type")] if typed else []
        name = tokens.name("name")
        declared = tokens.message(field_name, start, [name, *of_type])
        initialized = bool(of_type) and tokens.take("=")
        if not initialized or field_name == "input":
            fields.append(declared)
        if initialized:
            fields.append(parse_tensor(tokens, "initializer", of_type[0], name))

    def _node(self, body: list[Field]) -> None:
        tokens, start = self._tokens, self._tokens.span.start
        fields: list[Field] = []
        try:
            if tokens.take("["):
                fields.append(tokens.name("name", optional=True))
                tokens.expect("]")
            self._names("output", fields)
            tokens.expect("=")
            self._operator(fields)
            self._attributes(fields)
            tokens.expect("(")
            self._names("input", fields)
            tokens.expect(")")
            # A '<' at the start of a line opens the next function's header: this body lacks its brace.
            if not _NEXT_FUNCTION.match(tokens.source, tokens.span.start):
                self._attributes(fields)
        except Unexpected as error:
            if tokens.end > start:
                # The node takes in the error, so that nothing else is held against it.
                tokens.end = max(tokens.end, error.fault.span.end)
                body.append(tokens.message("node", start, fields))
            self._recover(error, _NEXT_NODE, max(error.fault.span.start, start + 1))
        else:
            body.append(tokens.message("node", start, fields))

    def _names(self, field_name: str, fields: list[Field]) -> None:
        """An omitted name between commas is the empty one."""
        tokens = self._tokens
        while tokens.kind in ("name", "string") or tokens.text == ",":
            fields.append(tokens.name(field_name, optional=True))
            if not tokens.take(","):
                break

    def _operator(self, fields: list[Field]) -> None:
        tokens = self._tokens
        parts = [tokens.name("op_type")]
        while tokens.take("."):
            parts.append(tokens.name("op_type"))
        fields.append(parts.pop())
        if parts:
            span = Span(parts[0].span.start, parts[-1].span.end)
            fields.append(leaf("domain", "string", span, ".".join(part.text for part in parts)))
        if tokens.take(":"):
            fields.append(tokens.name("overload"))

    def _attributes(self, fields: list[Field]) -> None:
        if self._tokens.take("<"):
            self._tokens.separated(lambda: fields.append(self._attribute("attribute")), ">")

    def _attribute(self, field_name: str) -> Field:
        tokens, start = self._tokens, self._tokens.span.start
        name = tokens.name("name")
        stated = tokens.name("type") if tokens.take(":") else None
        kind = stated.text.upper() if stated else ""
        tokens.expect("=")
        if tokens.take("["):
            values = tokens.separated(lambda: self._attribute_value(kind.removesuffix("S")), "]")
            found = {value.name for value in values}
            single = "FLOAT" if "f" in found else next((_TYPE_OF_FIELD.get(field, "") for field in found), "")
            kind = kind or (single and f"{single}S")
            for value in values:
                value.name = f"{single.lower()}s" if single else value.name
        else:
            values = [self._attribute_value(kind)]
            kind = kind or _TYPE_OF_FIELD.get(values[0].name, "")
        typed = [leaf("type", "word", (stated or name).span, kind)] if kind else []
        return tokens.message(field_name, start, [name, *values, *typed])

    def _attribute_value(self, kind: str) -> Field:
        tokens = self._tokens
        if tokens.take("@"):
            return tokens.name("ref_attr_name")
        if tokens.at_number():
            return tokens.number("i" if kind != "FLOAT" and tokens.text.lstrip("-").isdigit() else "f")
        if at_type(tokens):
            of_type = parse_type(tokens, "tp")
            if tokens.text in (",", ">", "]"):
                return of_type
            name = tokens.name("name", optional=True)
            tokens.take("=")
            return parse_tensor(tokens, "t", of_type, name)
        if tokens.kind in ("name", "string") and tokens.following() in ("(", "=>"):
            return self._subgraph()
        if tokens.kind == "string":
            return tokens.name("s")
        raise tokens.unexpected("an attribute's value")

    def _subgraph(self) -> Field:
        if self._depth >= _MAX_SUBGRAPH_DEPTH:
            raise UnreadableFile(
                f"subgraphs are nested more than {_MAX_SUBGRAPH_DEPTH} deep, which is the limit"
            )
        self._depth += 1
        graph = self._definition("g", self._graph_head)
        self._depth -= 1
        return graph
