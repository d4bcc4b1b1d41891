import random

import pytest

from graphdot.toposort import toposort


def ancestors(sources, vertex):
    found, pending = set(), list(sources[vertex])
    while pending:
        if (source := pending.pop()) not in found:
            found.add(source)
            pending += sources[source]
    return found


@pytest.mark.parametrize("seed", range(5))
def test_sources_come_first_and_every_cycle_is_marked(seed):
    rng = random.Random(seed)
    for _ in range(100):
        count = rng.randint(1, 12)
        sources = [rng.choices(range(count), k=rng.choice([0, 0, 1, 1, 2])) for _ in range(count)]
        order, cyclic = toposort(sources, range(count))
        above = [ancestors(sources, vertex) for vertex in range(count)]
        assert sorted(order) == list(range(count))
        assert all(vertex in above[vertex] for vertex in cyclic)
        for vertex in set(range(count)) - cyclic:
            assert all(order.index(source) < order.index(vertex) for source in sources[vertex])


def test_what_is_in_order_stays_so_at_any_depth():
    chain = [[], *([n] for n in range(50_000))]
    assert toposort(chain, range(len(chain))).order == list(range(len(chain)))
    assert toposort(chain, [50_000]).order == list(range(len(chain)))
