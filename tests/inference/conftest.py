import pytest

from graphdot.analysis.shapes import Inferrer


@pytest.fixture(scope="session")
def inferrer():
    inferrer = Inferrer()
    yield inferrer
    inferrer.close()
