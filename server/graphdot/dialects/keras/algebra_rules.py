"""Shape rules of Keras 3's products, decompositions and other operations on matrices."""

from collections.abc import Sequence
from itertools import zip_longest

from graphdot.dialects.keras.calls import Call, Known, as_list, ranked, table
from graphdot.dialects.keras.operation_rules import same
from graphdot.inference.size_rules import (
    Size,
    Sizes,
    agreed,
    axis_in,
    broadcast,
    inserted,
    product,
    replaced,
    total,
)


def _operands(call: Call) -> tuple[Sizes, Sizes]:
    return call.shape(), ranked(call.tensor(1, "b").shape)


def _without(shape: Sizes, axes: Sequence[int]) -> Sizes:
    gone = {axis_in(axis, len(shape)) for axis in axes}
    return tuple(size for axis, size in enumerate(shape) if axis not in gone)


def _contracted(call: Call, first_axes: Sequence[int], second_axes: Sequence[int]) -> Sequence[Known]:
    first, second = _operands(call)
    if not (first and second):
        return [Known(first or second)]
    shape = (*_without(first, first_axes), *_without(second, second_axes))
    for one, other in zip(first_axes, second_axes, strict=True):
        agreed((first[one], second[other]), f"the inner sizes {first[one]} and {second[other]} differ")
    return [Known(shape)]


def _tensordot(call: Call) -> Sequence[Known]:
    axes = call.option("axes", 2)
    if isinstance(axes, list):
        return _contracted(call, *map(as_list, axes))
    count = min(axes, len(call.shape()))
    return _contracted(call, range(-count, 0), range(count))


def _kron(call: Call) -> Sequence[Known]:
    pairs = zip_longest(*map(reversed, _operands(call)), fillvalue=1)
    return [Known(tuple(map(product, pairs))[::-1])]


def _cross(call: Call) -> Sequence[Known]:
    first, second = _operands(call)
    one, other, result = (call.option("axis", call.option(f"axis{letter}", -1)) for letter in "abc")
    batch = broadcast(_without(first, [one]), _without(second, [other]))
    if first[one] == second[other] == 2:
        return [Known(batch)]
    return [Known(inserted(batch, result, 3))]


def diagonal_length(rows: Size, columns: Size, offset: int = 0) -> Size:
    if rows is None or columns is None:
        return None
    return max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)


def _diag(call: Call) -> Sequence[Known]:
    shape, offset = call.shape(), call.option("k", 0)
    if call.op == "Diag" and len(shape) == 2:
        return [Known((diagonal_length(shape[0], shape[1], offset),))]
    return [Known((total((product(shape), abs(offset))),) * 2)]


def _diagonal(call: Call) -> Sequence[Known]:
    shape, one, other = call.shape(), call.option("axis1", 0), call.option("axis2", 1)
    batch = _without(shape, [one, other])
    length = diagonal_length(shape[one], shape[other], call.option("offset", 0))
    return [Known(batch if call.op == "Trace" else (*batch, length))]


def _matrices(call: Call) -> tuple[Sizes, Size, Size, Size]:
    """The batch, the rows, the columns, and the lesser of those two."""
    *batch, rows, columns = call.shape()
    return tuple(batch), rows, columns, diagonal_length(rows, columns)


def _eigen(call: Call) -> Sequence[Known]:
    return [Known(call.shape()[:-1]), Known(call.shape())]


def _lu(call: Call) -> Sequence[Known]:
    batch, _, _, least = _matrices(call)
    return [Known(call.shape()), Known((*batch, least), "int32")]


def _qr(call: Call) -> Sequence[Known]:
    batch, rows, columns, least = _matrices(call)
    inner = least if call.option("mode", "reduced") == "reduced" else rows
    return [Known((*batch, rows, inner)), Known((*batch, inner, columns))]


def _svd(call: Call) -> Sequence[Known]:
    batch, rows, columns, least = _matrices(call)
    values = Known((*batch, least))
    if not call.option("compute_uv", True):
        return [values]
    left, right = (rows, columns) if call.option("full_matrices", True) else (least, least)
    return [Known((*batch, rows, left)), values, Known((*batch, right, columns))]


def _pseudoinverse(call: Call) -> Sequence[Known]:
    batch, rows, columns, _ = _matrices(call)
    return [Known((*batch, columns, rows))]


def _least_squares(call: Call) -> Sequence[Known]:
    return [Known(replaced(_operands(call)[1], 0, call.shape(2)[1]))]


def _distances(call: Call) -> Sequence[Known]:
    first, second = _operands(call)
    agreed((first[-1], second[-1]), f"the points have {first[-1]} and {second[-1]} coordinates")
    return [Known((*broadcast(first[:-2], second[:-2]), first[-2], second[-2]))]


def _covariance(call: Call) -> Sequence[Known]:
    variables = call.shape()[:-1]
    return [Known(() if call.op == "Cov" and variables == (1,) else variables * 2)]


RULES = table(
    {
        "Dot": lambda call: _contracted(call, [-1], [max(len(_operands(call)[1]) - 2, 0)]),
        "Inner": lambda call: _contracted(call, [-1], [-1]),
        "Tensordot": _tensordot,
        "Vdot": lambda _: [Known(())],
        "Outer": lambda call: [Known(tuple(map(product, _operands(call))))],
        "Kron": _kron,
        "Cross": _cross,
        "Diag Diagflat": _diag,
        "Diagonal Trace": _diagonal,
        "Vander": lambda call: [Known((*call.shape(1), call.option("N", call.shape(1)[0])))],
        "Cholesky CholeskyInverse Inv MatrixPower": same,
        "Det Logdet": lambda call: [Known(call.shape()[:-2])],
        "Slogdet": lambda call: [Known(call.shape()[:-2])] * 2,
        "MatrixRank": lambda call: [Known(call.shape()[:-2], "int32")],
        "Eig Eigh": _eigen,
        "LuFactor": _lu,
        "Qr": _qr,
        "SVD": _svd,
        "Pinv": _pseudoinverse,
        "Solve SolveTriangular": lambda call: [Known(_operands(call)[1])],
        "Lstsq": _least_squares,
        "CDist": _distances,
        "Cov Corrcoef": _covariance,
    }
)
