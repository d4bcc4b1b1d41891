"""What each box of the default style is called within its cluster."""

from graphdot.drawing.text import shorten
from graphdot.ir.members import Node
from graphdot.view.grouping.names import own_name, repeats_op, scope_label
from graphdot.view.model_view import page_of
from graphdot.view.scene import Box, Scene

NAME_CHARACTERS = 32
# A range has two names.
_RANGE_CHARACTERS = 22
# A caller has to type the name of an input.
_END_CHARACTERS = 40


def box_names(scene: Scene) -> dict[Box, str]:
    """Cut so that they differ from their siblings'."""
    names: dict[Box, str] = {}
    for cluster in (scene.root, *scene.boxes):
        own = [_own_name(child) for child in cluster.children]
        names.update(zip(cluster.children, shorten(own, NAME_CHARACTERS), strict=True))
        for child, name in zip(cluster.children, own, strict=True):
            if child.kind in ("input", "output") and len(name) <= _END_CHARACTERS:
                names[child] = name
            elif child.group and child.group.kind in ("stack", "section"):
                names[child] = " … ".join(shorten(name.split(" … "), _RANGE_CHARACTERS))
    return names


def _own_name(box: Box) -> str:
    member = box.member
    if box.group:
        return box.group.label
    if not isinstance(member, Node) or box.kind in ("input", "output"):
        return box.label
    if len(box.graphs) == 1 and (member.info.control == "call" or box.graphs[0].name == member.op):
        return member.short_op or page_of(box.graphs[0]).label
    assert box.position is not None
    outline = box.frame.outline
    home = outline.home(box.position)
    scope = outline.scopes.of.get(box.position, member.scope)
    module = scope_label(scope, min(home.depth, len(scope)) if home else 0)
    last = own_name(member)
    if module and not outline.folding.has_weight(box.position):
        # An exporter numbers the calls of a module, and `relu_2` says no more than the type does.
        outer, _, inner = module.rpartition("/")
        module = outer if repeats_op(inner, member.short_op or member.op) else module
    return "/".join(filter(None, (module, "" if scope[-1:] == (last,) else last)))
