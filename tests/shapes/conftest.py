import pytest

from graphdot.shapes.infer import Inferrer


@pytest.fixture(scope="session")
def inferrer():
    inferrer = Inferrer()
    yield inferrer
    inferrer.close()
