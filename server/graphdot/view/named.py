"""Finds the groups that `open` and `closed` give by name, as a person at a command line does."""

from collections.abc import Collection

from graphdot.view.groups import Group
from graphdot.view.locate import way_into
from graphdot.view.model_view import ModelView


class NamedGroups:
    """Every key has a `|`, so an entry without one is a name."""

    def __init__(self, model_view: ModelView) -> None:
        self._model_view = model_view
        self.notes: list[str] = []

    def keys(self, entries: Collection[str]) -> tuple[set[str], set[str]]:
        """The keys that they stand for, and those of all that must be open for the named ones to be seen."""
        keys = {entry for entry in entries if "|" in entry}
        around: set[str] = set()
        for name in sorted(set(entries) - keys):
            found = self._find(name)
            if not found:
                self.notes.append(f"No group is named {name!r}.")
            for way, group in found:
                keys.add(group.key)
                around |= {*way, *(outer.key for outer in group.lineage()[:-1])}
        return keys, around

    def _find(self, name: str) -> list[tuple[list[str], Group]]:
        """By its whole path or title or, failing that, by its label."""
        model_view = self._model_view
        page = model_view.page.graph
        graphs = [
            graph for graph in model_view.model.graphs if model_view.calls.route(page, graph) is not None
        ]
        groups = [
            (graph, group) for graph in graphs for group in model_view.outline(graph).root.walk() if group.key
        ]
        exact = [(graph, group) for graph, group in groups if name in (group.title, group.stated_path)]
        found = exact or [(graph, group) for graph, group in groups if name == group.label]
        return [(way_into(model_view, graph), group) for graph, group in found]
