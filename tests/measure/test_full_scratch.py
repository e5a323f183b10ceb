"""A temporary folder without room, on a small file system that only the test's own processes see."""

import resource
import shutil

import pytest
from harness import COMMAND, call

# Runs the command after the first three arguments, with TMPDIR on a file system that has so many pages left.
SCRIPT = """
    mount -t tmpfs -o size=$((($1 + 1) * $2)) none "$0" && head -c $2 /dev/zero > "$0/filler" || exit 99
    shift 2
    TMPDIR="$0" exec "$@"
"""


@pytest.fixture
def cramped(tmp_path):

    folder = tmp_path / "small"
    folder.mkdir()

    def run(pages, *command):
        return call("unshare", "-rm", "sh", "-c", SCRIPT, folder, pages, resource.getpagesize(), *command)

    if not shutil.which("unshare") or run(1, "true").code:
        pytest.skip("this user cannot mount a file system")
    return folder, run


def test_no_room_to_start_a_worker_is_one_line_that_names_the_folder(suite, cramped):
    folder, run = cramped
    line = run(1, *COMMAND, *suite.arguments()).refusal()
    assert line == f"{folder}: No space left on device; make room there, or set TMPDIR to another folder"


def test_no_room_for_the_inputs_names_the_folder(suite, cramped):
    folder, run = cramped
    suite.benchmark(parameters={"S": {"N": 1000}})
    (cell,) = run(64, *COMMAND, *suite.arguments(framework="numpy")).json
    assert cell["status"] == "error"
    assert cell["reason"].endswith(f"{folder} is full; make room there, or set TMPDIR to another folder")
