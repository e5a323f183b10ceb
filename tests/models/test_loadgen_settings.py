"""LoadGen times the whole dataset, and each key of its configuration files is obeyed or refused."""

import json
import resource
from types import SimpleNamespace

import numpy as np
import pytest
from harness import write
from model_kit import doubler

import npbench
from npbench.frames import records
from npbench.models import sampling
from npbench.models.infer import _Logs
from npbench.models.loadgen_keys import LOADED
from npbench.models.settings import Settings, read_conf

LARGE = "import numpy as np\ndef init(count):\n    return count or 50_000\n"
# Its answers are text that only the log parses, and it counts how often that has happened by each batch.
WATCHED = """
import json
parsed, loads = [], json.loads
json.loads = lambda text, **options: (parsed.append(1) if text[:1] == "[" else None, loads(text, **options))[1]
def postprocess(ctx, outputs):
    return [str([row[0], len(outputs[0]), len(parsed)]) for row in outputs[0].tolist()]
"""


def run(home, conf, keys=(), **options):
    options = {"time": 0.1, "threads": 1, "log_dir": "out", "user_conf": write(home / "c", conf)} | options
    (cell,) = records(npbench.infer(doubler(home, **dict(keys)), **options))
    return cell


def logs(home):
    lines = (home / "out" / "mlperf_log_detail.txt").read_text().splitlines()
    detail = [json.loads(line.removeprefix(":::MLLOG "), strict=False) for line in lines]
    answers = json.loads((home / "out" / "mlperf_log_accuracy.json").read_text())
    for answer in answers:
        answer["data"] = np.frombuffer(bytes.fromhex(answer["data"]), np.float32).tolist()
    return {entry["key"]: entry["value"] for entry in detail}, answers


def configured(home, lines, scenario="Server", **flags):
    return Settings(scenario, **flags).configured(read_conf(write(home / "c", lines), "m", scenario))


def test_samples_from_all_over_the_dataset_are_timed_and_a_share_is_logged_afterwards(home):
    conf = (
        "*.*.accuracy_log_probability = 10\n*.*.min_query_count = 5000\n*.*.target_latency_percentile = 95\n"
    )
    cell = run(
        home,
        conf + "*.*.sample_index_rng_seed = 16159082839903944936",
        {"init": LARGE, "postprocess": WATCHED},
    )
    values, answers = logs(home)
    assert (cell["status"], cell["metrics"]["loaded_samples"]) == ("ok", 1024), cell["reason"]
    assert len(answers) == pytest.approx(cell["metrics"]["samples"] / 10, rel=0.2)
    assert {answer["qsl_idx"] // 5000 for answer in answers} == set(range(10))
    assert all(answer["data"][0] == 2 * answer["qsl_idx"] for answer in answers)
    assert len({answer["data"][2] for answer in answers}) == 1  # Nothing was parsed during the test.
    assert values["effective_target_latency_percentile"] == 0.95
    assert values["effective_sample_index_rng_seed"] == 16159082839903944936


@pytest.mark.parametrize(("line", "largest"), [("", 4), ("*.Server.coalesce_queries = 0", 1)])
def test_waiting_queries_make_batches_unless_the_configuration_forbids_it(line, largest, home):
    conf = f"*.*.accuracy_log_probability = 100\n{line}"
    options = {"scenario": "Server", "qps": 1e6, "time": 0.001, "max_latency": 60, "max_batchsize": 4}
    cell = run(home, conf, {"postprocess": WATCHED}, **options)
    _, answers = logs(home)
    assert [answer["seq_id"] for answer in answers] == list(range(cell["metrics"]["samples"]))
    assert max(answer["data"][1] for answer in answers) == largest


@pytest.mark.services
def test_an_overloaded_server_gives_up_without_coalescing_too(home):
    slow = "import time\ndef postprocess(ctx, outputs):\n    time.sleep(0.05)\n    return ['1']\n"
    cell = run(
        home, "*.*.coalesce_queries = 0", {"postprocess": slow}, scenario="Server", qps=1e5, max_latency=0.1
    )
    assert cell["status"] == "invalid" and "dropped from a growing backlog" in cell["reason"]


def test_the_drawn_samples_depend_only_on_the_seed_and_fit_in_memory():
    def drawn(total, **conf):
        return sampling.timed_samples(total, Settings(conf={LOADED: 100} | conf))

    assert drawn(70) == list(range(70))
    assert [index // 10 for index in drawn(1000)] == list(range(100))
    assert drawn(1000) == drawn(1000) != drawn(1000, qsl_rng_seed=1)
    assert [sampling.loadable(values) for values in (0, 3 * 224 * 224, 10**8)] == [1024, 891, 64]


def test_a_sampling_target_is_the_number_of_logged_answers():
    logged = sampling.LoggedAnswers(Settings(conf={"accuracy_log_sampling_target": 1000}), 50_000)
    for first in range(0, 50_000, 8):
        logged.take(first, range(first, first + 8), range(first, first + 8))
    assert len(logged.entries) == pytest.approx(1000, rel=0.1)
    assert all(place == index == answer for place, index, answer in logged.entries)


def test_keys_that_stand_for_flags_are_obeyed(home):
    assert configured(home, "*.Server.target_qps = 1.0\n*.Server.target_duration = 0") == Settings("Server")
    assert (
        configured(home, "m.Server.target_qps = 1.0").qps == configured(home, "*.*.target_qps = 1").qps == 1
    )
    assert configured(home, "*.*.min_duration = 0").time == 0.001
    counts = f"*.*.accuracy_sample_count_override = 7\n*.*.{LOADED} = 3\n*.*.mode = 1\nother.*.unheard_of = 1"
    assert configured(home, counts, accuracy=True) == Settings("Server", True, count=7, conf={LOADED: 3})


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (
            "*.*.min_querry_count = 5",
            'line 1: unknown key "min_querry_count"; did you mean "min_query_count"?',
        ),
        ("*.server.target_qps = 5", 'did you mean "Server"?'),
        ("*.*.min_query_count = 0.5", "whole number"),
        ("*.*.max_duration = 1e30", "whole number under"),
        ("*.*.target_latency_percentile = 100", "between 0 and 100"),
        ("*.*.accuracy_log_probability = 101", "percentage"),
        ("*.*.samples_per_query = 0", "above 0"),
        ("*.*.mode = 1", "use --accuracy"),
        ("*.*.use_token_latencies = 1", "whole samples"),
        ("*.Server.max_async_queries = 2", "use --max_latency"),
        ("*.*.performance_issue_same = 1\n*.*.performance_issue_unique = 1", "keep one"),
        ("*.*.min_duration = " + "1" * 5000, "should be like"),
    ],
    ids=lambda text: text[:30],
)
def test_a_key_that_cannot_be_obeyed_is_refused(lines, words, home):
    with pytest.raises(npbench.UsageError) as refusal:
        configured(home, lines)
    assert words in str(refusal.value)


def test_logs_that_do_not_fit_leave_all_of_the_earlier_ones(home):
    def trial(**texts):
        cell = SimpleNamespace(
            run="r", benchmark="m", framework="f", preset="Offline", overrides="", threads=1
        )
        found = {f"mlperf_log_{name}.txt": text for name, text in texts.items()}
        return SimpleNamespace(cell=cell, host="", round=0, outcome=SimpleNamespace(details={"logs": found}))

    kept = _Logs(home)
    kept.observe(trial(summary="old", detail="old"))
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limit[1]))
    try:
        kept.observe(trial(summary="new", detail="new" * 1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert [path.read_text() for path in home.glob("*/*")] == ["old", "old"]
    assert "but not LoadGen's logs" in kept.notes[0]
