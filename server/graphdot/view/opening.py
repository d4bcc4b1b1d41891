"""Which groups and calls are open."""

import re
from collections.abc import Collection

from graphdot.view.candidates import Candidate, Candidates
from graphdot.view.first_look import first_levels, first_look, open_throughout
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
from graphdot.view.named import NamedGroups

# A group that the user opens is opened all the way down if that takes no more boxes than this.
_FOLLOW_BUDGET = 16


class Opening:
    def __init__(self, model_view: ModelView, needed: Collection[str], budget: int) -> None:
        """`needed` are the keys on the way to revealed nodes."""
        self.candidates = Candidates(model_view)
        options = model_view.options
        named = NamedGroups(model_view)
        self._asked, around = named.keys(options.open)
        self._opened = {*self._asked, *around, *needed}
        self._closed, _ = named.keys(options.closed)
        self.notes = named.notes
        self._collapse = collapse = model_view.collapse
        self._pattern = None if collapse in ("auto", "all", "none") else re.compile(collapse)
        self._by_level = options.levels is not None
        self._chosen: set[str] = set()
        top = self.candidates.top()
        if options.levels is not None:
            self._chosen = first_levels(self.candidates, top, options.levels)
        elif collapse == "auto" and model_view.focused_scope:
            self._chosen = model_view.focused_scope
        elif collapse == "auto" or (model_view.plan.readable and model_view.calls.sites(top.outline.graph)):
            self._chosen = first_look(self.candidates, top, budget, paged=collapse == "auto")

    def is_open(self, item: Candidate) -> bool:
        """To be asked of a group before its children."""
        key, group = item.key, item.group
        if key in self._closed:
            return False
        if key in self._opened or (group and self._has_opened_member(group)):
            is_stack = group is not None and group.kind == "stack"
            if key in self._asked and key not in self._chosen and self._collapse == "auto" and not is_stack:
                self._chosen |= open_throughout(self.candidates, item, _FOLLOW_BUDGET) or set()
            return True
        names = (group.path, group.stated_path) if group else (item.outline.members[item.position].label,)
        if self._pattern and any(map(self._pattern.search, names)):
            return False
        if self._by_level or self._collapse == "auto":
            return key in self._chosen
        return self._collapse != "all" and (group is not None or key in self._chosen)

    def is_drawn_once(self, stack: Group) -> bool:
        """Whether an open stack shows what its first member holds, in place of all its members."""
        first, *others = stack.parts
        if stack.key in self._asked or not isinstance(first, Group) or first.key in self._closed:
            return False
        if any(isinstance(other, Group) and other.key in self._opened for other in others):
            return False
        return first.key in self._opened or first.key in self._chosen

    def _has_opened_member(self, group: Group) -> bool:
        """A program, or a saved preview, may name a member and not know of its stack."""
        members = group.parts if group.kind == "stack" and self._asked else ()
        return any(isinstance(member, Group) and member.key in self._asked for member in members)
