import contextlib

import pytest
from traces import Receiver


@pytest.fixture
def receiver(home):
    with contextlib.closing(Receiver()) as server:
        yield server
