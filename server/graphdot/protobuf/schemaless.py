"""For protobuf text whose schema is not shipped: a list of the fields that matter, and ways to read them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graphdot.ir.faults import SyntaxFault
from graphdot.protobuf.build import string_value, unknown_word
from graphdot.protobuf.tree import Field


@dataclass(frozen=True)
class FieldList:
    # The fields of each message, by the field that holds it, which is empty at the top. "{" marks a message.
    names: Mapping[str, str]
    # The fields that take a string.
    strings: frozenset[str] = frozenset()
    # More that may be wrong with a field's value.
    check_value: Callable[[Field], Iterable[SyntaxFault]] = lambda field: ()

    def of(self, owner: str) -> dict[str, bool]:
        """Each field of the message in `owner`, and whether it is a message. Empty if they are not listed."""
        return {name.rstrip("{"): name.endswith("{") for name in self.names.get(owner, "").split()}

    def faults(self, fields: Sequence[Field]) -> Iterator[SyntaxFault]:
        listed = {owner: self.of(owner) for owner in self.names}
        pending = [("", fields)]
        while pending:
            owner, children = pending.pop()
            known = listed[owner]
            # The items of a list share their name.
            strangers = {
                f.name_span: f.name for f in children if f.name not in known and f.name.isidentifier()
            }
            for span, name in strangers.items():
                yield unknown_word(span, name, known, f"a field of {owner or 'the configuration'}")
            for field in children:
                if known.get(field.name) and field.name in listed:
                    pending.append((field.name, field.children))
                elif field.name in known and "$" not in field.text:
                    yield from self._value_faults(field)

    def _value_faults(self, field: Field) -> Iterable[SyntaxFault]:
        if field.name in self.strings and field.kind == "word":
            return [
                SyntaxFault(
                    field.span, f"'{field.name}' takes a string in quotes", replacement=f'"{field.text}"'
                )
            ]
        return self.check_value(field)


def scalar(fields: Sequence[Field], name: str) -> Field | None:
    return next(
        (f for f in reversed(fields) if f.name == name and f.kind in ("string", "word", "template")), None
    )


def scalar_text(fields: Sequence[Field], name: str) -> str:
    found = scalar(fields, name)
    return string_value(found) if found else ""
