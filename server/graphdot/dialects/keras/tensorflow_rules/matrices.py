"""`tf.linalg`, whose functions take a batch of matrices in the last two axes."""

from collections.abc import Sequence

from graphdot.dialects.keras.algebra_rules import RULES as KERAS_3
from graphdot.dialects.keras.algebra_rules import diagonal_length
from graphdot.dialects.keras.calls import Call, Known, as_list, ranked, table, typed
from graphdot.dialects.keras.operation_rules import RULES as COMMON
from graphdot.dialects.keras.operation_rules import same
from graphdot.inference.size_rules import broadcast, total


def _eigen(call: Call) -> Sequence[Known]:
    """A matrix that is not symmetric has complex eigenvalues."""
    dtype = "complex128" if call.tensor().dtype in ("float64", "complex128") else "complex64"
    return typed(KERAS_3["Eig"], dtype)(call)


def _svd(call: Call) -> Sequence[Known]:
    """The values come first, and the right vectors are columns."""
    *batch, rows, columns = call.shape()
    least, is_full = diagonal_length(rows, columns), call.option("full_matrices", False)
    vectors = [Known((*batch, size, size if is_full else least)) for size in (rows, columns)]
    return [Known((*batch, least)), *(vectors if call.option("compute_uv", True) else ())]


def _solution(call: Call) -> Sequence[Known]:
    *batch, _, unknowns = call.shape()
    *others, _, sides = ranked(call.tensor(1, "rhs").shape)
    return [Known((*broadcast(tuple(batch), tuple(others)), unknowns, sides))]


def _offsets(call: Call) -> tuple[int, int]:
    """Of the lowest and the highest diagonal."""
    given = as_list(call.numbers(1, "k", default=0))
    return given[0], given[-1]


def _diag(call: Call) -> Sequence[Known]:
    shape, (low, high) = call.shape(), _offsets(call)
    least = total((shape[-1], -min(high, 0))), total((shape[-1], max(low, 0)))
    given = [call.numbers(slot, name, default=-1) for slot, name in ((2, "num_rows"), (3, "num_cols"))]
    if given == [-1, -1]:
        least = (total((shape[-1], max(-high, low, 0))),) * 2
    sizes = [needed if size == -1 else size for size, needed in zip(given, least, strict=True)]
    return [Known((*shape[: -1 if low == high else -2], *sizes))]


def _diag_part(call: Call) -> Sequence[Known]:
    (*batch, rows, columns), (low, high) = call.shape(), _offsets(call)
    longest = diagonal_length(rows, columns, min(high, 0) + max(low, 0))
    return [Known((*batch, *([high - low + 1] if high > low else []), longest))]


def _normalize(call: Call) -> Sequence[Known]:
    return [*same(call), *COMMON["Norm"](call.having(keepdims=True))]


def _tridiagonal(call: Call) -> Sequence[Known]:
    """The ops take the diagonals together or apart, and the right side last."""
    return [Known(call.tensor(len(call.op_inputs()) - 1, "rhs").shape)]


RULES = table(
    {
        """cholesky inv expm sqrtm band_part set_diag cross lu_matrix_inverse lu_reconstruct MatrixInverse
        MatrixSquareRoot MatrixBandPart MatrixSetDiag""": same,
        "adjoint matrix_transpose pinv": KERAS_3["Pinv"],
        "det logdet trace MatrixDeterminant": KERAS_3["Det"],
        "slogdet LogMatrixDeterminant": KERAS_3["Slogdet"],
        "matrix_rank": KERAS_3["MatrixRank"],
        "eig": _eigen,
        "eigvals": lambda call: _eigen(call)[:1],
        "eigh SelfAdjointEig": KERAS_3["Eigh"],
        "eigvalsh": lambda call: KERAS_3["Eigh"](call)[:1],
        "lu": KERAS_3["LuFactor"],
        "qr": lambda call: KERAS_3["Qr"](
            call.having(mode="complete" if call.option("full_matrices", False) else "reduced")
        ),
        "svd": _svd,
        "solve cholesky_solve triangular_solve lu_solve lstsq MatrixSolve MatrixTriangularSolve": _solution,
        "tridiagonal_matmul tridiagonal_solve": _tridiagonal,
        "linalg.diag MatrixDiag": _diag,
        "linalg.diag_part MatrixDiagPart": _diag_part,
        "tensor_diag Diag": lambda call: [Known(call.shape() * 2)],
        "tensor_diag_part DiagPart": lambda call: [Known(call.shape()[: len(call.shape()) // 2])],
        "linalg.normalize": _normalize,
        "tensordot": KERAS_3["Tensordot"],
    }
)
