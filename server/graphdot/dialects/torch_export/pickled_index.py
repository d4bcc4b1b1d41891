"""Where the tensors of a `torch.save` file lie, which is how torch kept a program's weights up to 2.8.

Such a file is a ZIP of raw storages and a pickle that lists them. The pickle is only disassembled: a name
in it stays a string and a call a record of its arguments, so nothing is imported, built or run.
"""

import pickletools
from collections.abc import Mapping
from typing import Any, NamedTuple

from graphdot.dialects.torch_export.tensors import Absent, View
from graphdot.storage.archives import ArchiveMember, members

PICKLED = Absent("it is a tensor subclass or another object, which only unpickling could read")


class _Call(NamedTuple):
    function: object
    arguments: object


def saved_views(saved: ArchiveMember) -> Mapping[str, View | Absent]:
    """By the keys of the saved dictionary."""
    inside = members(saved) if saved.size else {}
    index = next((name for name in inside if name.endswith("data.pkl")), None)
    if index is None:
        return {}
    folder = index.removesuffix(".pkl")
    # A pickle can spell half a character, which nothing can print.
    return {
        name.encode(errors="replace").decode(): _view(value, inside, folder)
        for name, value in _outline(inside[index].read()).items()
    }


def _view(value: object, inside: Mapping[str, ArchiveMember], folder: str) -> View | Absent:
    match value:
        case _Call(str(function), (tensor, *_)) if function.startswith("torch._utils _rebuild_parameter"):
            return _view(tensor, inside, folder)
        case _Call(
            "torch._utils _rebuild_tensor_v2" | "torch._utils _rebuild_tensor_v3",
            (("storage", _, str(key), *_), int(offset), tuple(sizes), tuple(strides), *_),
        ) if all(isinstance(n, int) for n in (*sizes, *strides)):
            storage = inside.get(f"{folder}/{key}")
            missing = Absent("the archive lacks its storage", is_fault=True)
            return View(storage, offset, sizes, strides) if storage else missing
    return PICKLED


def _outline(pickle: bytes) -> dict[str, object]:
    """Follows the stack by each opcode's stated effect. Only tuples and dictionaries get their contents."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, object] = {}
    for opcode, argument, _ in pickletools.genops(pickle):
        name = opcode.name
        if name == "MARK":
            marks.append(len(stack))
        elif name == "STOP":
            break
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        else:
            before = opcode.stack_before
            is_marked = pickletools.markobject in before
            start = (
                marks.pop() - before.index(pickletools.markobject) if is_marked else len(stack) - len(before)
            )
            taken = stack[start:]
            del stack[start:]
            if opcode.stack_after:
                stack.append(_result(name, argument, taken))
    return dict(stack[-1])


def _result(opcode: str, argument: object, taken: list[Any]) -> object:
    if opcode.startswith("TUPLE"):
        return tuple(taken)
    if opcode == "STACK_GLOBAL":
        return " ".join(taken)
    if opcode == "EMPTY_DICT" or (opcode == "REDUCE" and taken[0] == "collections OrderedDict"):
        return {}
    if opcode == "REDUCE":
        return _Call(*taken)
    if opcode.startswith("SETITEM") and isinstance(taken[0], dict):
        taken[0].update(
            pair for pair in zip(taken[1::2], taken[2::2], strict=True) if isinstance(pair[0], str)
        )
    if opcode in ("SETITEM", "SETITEMS", "BUILD", "BINPERSID"):
        return taken[0]
    return () if opcode == "EMPTY_TUPLE" else argument
