"""An order of flow for graphs that may have cycles."""

from collections.abc import Sequence


def flow_order(sources: Sequence[Sequence[int]]) -> list[int]:
    """Every index, after its `sources` unless a cycle forbids it, and one branch at a time."""
    read = {source for found in sources for source in found}
    seen = [False] * len(sources)
    order = []
    for start in sorted(range(len(sources)), key=read.__contains__):
        if seen[start]:
            continue
        seen[start] = True
        stack = [(start, iter(sources[start]))]
        while stack:
            for source in stack[-1][1]:
                if not seen[source]:
                    seen[source] = True
                    stack.append((source, iter(sources[source])))
                    break
            else:
                order.append(stack.pop()[0])
    return order
