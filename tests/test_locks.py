"""The lock that processes take turns with."""

import subprocess
import sys

import pytest

from npbench.locks import locked

HOLDER = """
import sys
from npbench.locks import locked
with locked(sys.argv[1], shared=sys.argv[2] == "True"):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("name", "theirs_shared", "ours_shared", "waits"),
    [("lock", False, True, True), (".", True, False, True), ("lock", True, True, False)],
)
def test_a_lock_is_waited_for_until_its_holder_dies(tmp_path, name, theirs_shared, ours_shared, waits):
    command = [sys.executable, "-c", HOLDER, str(tmp_path / name), str(theirs_shared)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        waited = []
        with locked(tmp_path / name, ours_shared, lambda: (waited.append(True), holder.kill())):
            assert bool(waited) == waits
