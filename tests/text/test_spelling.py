"""Which word a misspelt one is taken for."""

import pytest

from graphdot.text.spelling import closest


@pytest.mark.parametrize(("word", "meant"), [("Conv12", "conv12"), ("dense12", "dense_12"), ("Rleu", "Relu")])
def test_another_case_or_underscore_is_nearer_than_swapped_letters(word, meant):
    assert closest(word, ["conv12", "conv21", "dense_12", "dense21", "Relu", "Elu"]) == meant
