"""A problem before it has a place in the file, in which form it can be kept across edits."""

from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import MarkRole, Member
from graphdot.ir.problems import Problem, problem_at


class Finding(NamedTuple):
    member: Member
    code: str
    message: str
    role: MarkRole = "name"
    key: int | str = 0
    suggestion: str | None = None

    def placed(self, graph: Graph) -> Problem:
        return problem_at(
            graph, self.member, self.code, self.message, self.role, self.key, suggestion=self.suggestion
        )
