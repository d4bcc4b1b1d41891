"""Finds the rule of a wrapped function or op."""

from graphdot.dialects.keras.calls import Rule
from graphdot.dialects.keras.catalogue import function_key
from graphdot.dialects.keras.tensorflow_rules import (
    arrays,
    images,
    matrices,
    numerics,
    signals,
    strings,
    windows,
)

_RULES = {
    function_key(name): rule
    for module in (arrays, images, matrices, numerics, signals, strings, windows)
    for name, rule in module.RULES.items()
}


def rule_of(function: str) -> Rule | None:
    return _RULES.get(function_key(function))
