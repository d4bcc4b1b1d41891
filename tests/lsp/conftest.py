import pytest

from tests.support.client import running_server


@pytest.fixture
async def client():
    async with running_server() as client:
        yield client
