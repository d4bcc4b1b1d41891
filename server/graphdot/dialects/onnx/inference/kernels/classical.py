"""The ops of ai.onnx.ml, most of which ONNX gives no shape function."""

from __future__ import annotations

from functools import partial

from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Size,
    Sizes,
    like_first,
    product,
)


def _rows(node: Operands) -> Size:
    """A vector is one sample."""
    shape = node.shape(0)
    return shape[0] if len(shape) > 1 else 1


def _classes(node: Operands) -> int:
    spellings = ("classlabels_ints", "classlabels_int64s", "classlabels_strings")
    return max(len(node.attribute(name, ())) for name in spellings)


def _regression(node: Operands, targets: str) -> list[Sizes]:
    return [(_rows(node), node.attribute(targets, 1))]


def _support_vector_regression(node: Operands) -> list[Sizes]:
    return [(_rows(node), 1)]


def _linear_classes(node: Operands) -> list[Sizes]:
    scores = len(node.attribute("intercepts", ())) or UNKNOWN
    # One score for two classes is given as two.
    return [(_rows(node),), (_rows(node), 2 if scores == 1 and _classes(node) == 2 else scores)]


def _support_vector_classes(node: Operands) -> list[Sizes]:
    classes = _classes(node)
    has_vectors = sum(node.attribute("vectors_per_class", ())) > 0
    # Without probabilities, each pair of classes has a score.
    is_pairwise = has_vectors and classes > 2 and not node.attribute("prob_a")
    return [(_rows(node),), (_rows(node), classes * (classes - 1) // 2 if is_pairwise else classes)]


def _tree_classes(node: Operands) -> list[Sizes]:
    return [(_rows(node),), (_rows(node), _classes(node))]


def _selected_features(node: Operands) -> list[Sizes]:
    return [(*(node.shape(0)[:-1] or (1,)), product(node.shape(1)))]


def _joined_features(node: Operands) -> list[Sizes]:
    return [(_rows(node), sum(node.attribute("inputdimensions")))]


def _vocabulary(node: Operands) -> list[Sizes]:
    return [(1, len(node.attribute("string_vocabulary") or node.attribute("int64_vocabulary")))]


def _map_values(node: Operands) -> list[Sizes]:
    return [(1, node.attribute("max_map", 1) if node.attribute("map_form") == b"SPARSE" else UNKNOWN)]


RULES: dict[str, KernelRule] = {
    "ai.onnx.ml.ArrayFeatureExtractor": _selected_features,
    "ai.onnx.ml.CastMap": _map_values,
    "ai.onnx.ml.DictVectorizer": _vocabulary,
    "ai.onnx.ml.FeatureVectorizer": _joined_features,
    "ai.onnx.ml.Imputer": like_first,
    "ai.onnx.ml.LabelEncoder": like_first,
    "ai.onnx.ml.LinearClassifier": _linear_classes,
    "ai.onnx.ml.LinearRegressor": partial(_regression, targets="targets"),
    "ai.onnx.ml.Normalizer": like_first,
    "ai.onnx.ml.SVMClassifier": _support_vector_classes,
    "ai.onnx.ml.SVMRegressor": _support_vector_regression,
    "ai.onnx.ml.Scaler": like_first,
    "ai.onnx.ml.TreeEnsembleClassifier": _tree_classes,
    "ai.onnx.ml.TreeEnsembleRegressor": partial(_regression, targets="n_targets"),
}
