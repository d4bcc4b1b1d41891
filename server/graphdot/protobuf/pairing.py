"""Tells which message of an edited list was which in the list before."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence

from graphdot.protobuf.pieces import copied
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import name_of, type_of_message


def content(message: Proto) -> bytes:
    """Equal for equal messages, also where they hold a NaN."""
    data: bytes = message.SerializeToString(deterministic=True)
    return data


def paired(old: Sequence[Proto], new: Sequence[Proto]) -> dict[int, int]:
    """For each position in `new` that has one, the position in `old`."""
    if len(old) == len(new) and not any(map(name_of, old)):
        return {index: index for index in range(len(new))}
    pairs: dict[int, int] = {}
    left, right = list(range(len(old))), list(range(len(new)))
    keys: list[Callable[[Proto], Hashable]] = [content, name_of, _outputs, _without_names]
    for key in keys:
        waiting: dict[Hashable, deque[int]] = {}
        for index in left if right else ():
            waiting.setdefault(key(old[index]), deque()).append(index)
        for index in right if left else ():
            if (found := key(new[index])) not in ("", ()) and waiting.get(found):
                pairs[index] = waiting[found].popleft()
        taken = set(pairs.values())
        left, right = [i for i in left if i not in taken], [i for i in right if i not in pairs]
    # What is left was changed throughout if it stands where it stood.
    return pairs | {index: index for index in set(left).intersection(right) if len(old) == len(new)}


def _outputs(message: Proto) -> Hashable:
    return tuple(message.output) if "op_type" in type_of_message(message).fields else ()


def _without_names(message: Proto) -> Hashable:
    fields = type_of_message(message).fields
    return content(copied(message, *(name for name in ("name", "input", "output") if name in fields)))
