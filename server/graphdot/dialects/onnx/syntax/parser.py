"""An error-tolerant parser of ONNX's textual syntax.

It gives the blocks and the tree that the same model's protobuf text would give, with the positions
of this text, so that everything after it is shared.
"""

import re

from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.syntax.literals import at_type, meant_type, parse_entry, parse_tensor, parse_type
from graphdot.dialects.onnx.syntax.tokens import Tokens, Unexpected, leaf
from graphdot.errors import UnreadableFile
from graphdot.ir.faults import SyntaxFault, unclosed
from graphdot.limits import MAX_NESTING
from graphdot.protobuf.layout import Nest, Place
from graphdot.protobuf.schema import MessageType
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span
from graphdot.text.wording import quoted

_NAME = r'(?:\w++|"[^"\n]*+")'
# After an error, reading goes on at the next line that starts a node or ends a body.
_OUTPUTS = rf"(?:\[[^\]\n]*+\][ \t]*+)?{_NAME}(?:[ \t]*+,[ \t]*+{_NAME}?)*+"
_NEXT_NODE = re.compile(rf'^[ \t]*+(?=\}}|{_OUTPUTS}[ \t]*+=[ \t]*+[\w."]++[^(\n]*+\(|\Z)', re.M)
_NEXT_BODY = re.compile(r"\{[ \t]*+(?=\r?$|#|//)|\{\Z", re.M)
_NEXT_FUNCTION = re.compile(r"^<", re.M)
_NODE_ENDS = re.compile(r"[^\r\n]*>[^\r\n]*\)[ \t]*+[\r\n]")
_ATTRIBUTE_FIELDS = {"INT": "i", "FLOAT": "f", "STRING": "s", "TENSOR": "t", "GRAPH": "g", "TYPE_PROTO": "tp"}
_TYPE_OF_FIELD = {field: name for name, field in _ATTRIBUTE_FIELDS.items()}
# A subgraph lies three messages below its parent: node, attribute, graph.
_MAX_SUBGRAPH_DEPTH = MAX_NESTING // 3


# The states of a scan: before the main graph, before a graph's signature, and among the values after that.
START, _HEAD, VALUES = "start", "head", "values"


class BlockParser:
    """Reads one block."""

    def __init__(self, tokens: Tokens, place: Place, nest: Nest) -> None:
        self.fields: list[Field] = []
        self.faults: list[SyntaxFault] = []
        self.nests = False
        self._tokens = tokens
        self._place = place
        self._nest = nest

    def block(self, state: str) -> Place:
        """Gives the place after it."""
        tokens = self._tokens
        if state == START:
            self._main_graph()
        elif state:
            return self._head(state)
        elif self._place.is_nested:
            self._node(self.fields)
        elif tokens.text == "<" or tokens.following() in ("(", "<"):
            self.fields.append(self._definition("functions", [message_type("onnx.FunctionProto")]))
        elif tokens.kind != "end":
            wanted = "a function, or the end of the file"
            self._recover(tokens.unexpected(wanted), _NEXT_FUNCTION, tokens.span.end)
        return self._place

    def _main_graph(self) -> None:
        tokens, state = self._tokens, _HEAD
        try:
            self._header(self.fields)
            if tokens.kind == "end":
                raise tokens.unexpected("a name")
        except Unexpected as error:
            self._recover(error, _NEXT_BODY, tokens.end)
            state = ""
        self.fields.append(self._definition("graph", [message_type("onnx.GraphProto")], state))

    def _definition(self, field_name: str, types: list[MessageType], state: str = _HEAD) -> Field:
        """A graph or a function, which is scanned into pages of its own."""
        tokens, first = self._tokens, self._tokens.span
        place = self._place.nested(*types)
        pages = self._nest(place.within(state) if state else place, first.start)
        self.nests = True
        tokens.end = min(first.start + pages.length, len(tokens.source))
        tokens.seek(tokens.end)
        closed = tokens.take("}")
        # An error may have taken the brace along.
        if not closed and state and not pages.has_syntax_faults:
            name = pages.pages[0].blocks[0].fields
            span = next(field.span for field in name if field.name == "name").shifted(first.start)
            self.faults.append(unclosed(span, tokens.source[span.start : span.end].strip('"'), tokens.end))
        field = tokens.message(field_name, first.start, [])
        field.inner, field.closed = pages, closed
        return field

    def _head(self, state: str) -> Place:
        """All up to a body's brace. Each value in angle brackets after the first is a block."""
        tokens = self._tokens
        try:
            if state == VALUES:
                tokens.expect(",")
            elif self._place.type.name == "FunctionProto":
                self._function_head(self.fields)
            else:
                self._graph_head(self.fields)
            if state == VALUES or (tokens.take("<") and not tokens.take(">")):
                self._value("value_info", self.fields)
                if tokens.text == ",":
                    return self._place.within(VALUES)
                if not tokens.take(">"):
                    raise tokens.unexpected("',' or '>'")
            tokens.expect("{")
        except Unexpected as error:
            self._recover(error, _NEXT_BODY, tokens.end)
        return self._place

    def _recover(self, error: Unexpected, landmark: re.Pattern[str], start: int) -> None:
        self.faults.append(error.fault)
        is_at_end = self._tokens.position == len(self._tokens.source)
        found = None if is_at_end else landmark.search(self._tokens.source, start)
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
                    tokens.number(keyword.text) if tokens.kind == "number" else tokens.prose(keyword.text)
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
        # A quote that is open where a node ends is likelier a slip than the start of several lines.
        if tokens.kind == "string" or (
            tokens.text == '"' and not _NODE_ENDS.match(tokens.source, tokens.span.end)
        ):
            return tokens.prose("s")
        raise tokens.unexpected("an attribute's value")

    def _subgraph(self) -> Field:
        if len(self._place.types) // 3 >= _MAX_SUBGRAPH_DEPTH:
            raise UnreadableFile(
                f"subgraphs are nested more than {_MAX_SUBGRAPH_DEPTH} deep, which is the limit"
            )
        return self._definition(
            "g", [message_type(f"onnx.{name}Proto") for name in ("Node", "Attribute", "Graph")]
        )
