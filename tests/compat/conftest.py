import pytest
from npbench_checkout import Checkout


@pytest.fixture
def checkout(tmp_path, home):
    return Checkout(tmp_path / "check out")
