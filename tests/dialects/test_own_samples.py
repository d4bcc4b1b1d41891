"""Every format is tried on a file of the project's own, so with or without ../shared."""

import pytest

import graphdot
from graphdot.dialects.registry import MANIFESTS
from tests.support.own_models import own_sample


@pytest.mark.parametrize("name", [row.name for manifest in MANIFESTS.values() for row in manifest.formats])
def test_each_format_is_read_checked_and_drawn(name):
    model = own_sample(name)
    assert 'class="node' in graphdot.render(model, shapes="off").svg
