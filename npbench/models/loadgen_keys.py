"""The keys of LoadGen's configuration files: what each one sets, and the values that it may have.

LoadGen's own reader skips unknown keys, and in a user's file several known ones, so it is never given a file.
"""

from npbench.errors import suggestion

#: The keys that stand for a flag, and how many of their units make one of the flag's.
FLAGS = {
    "target_qps": ("qps", 1),
    "min_duration": ("time", 1000),
    "target_latency": ("max_latency", 1000),
    "samples_per_query": ("samples_per_query", 1),
}
#: The keys that LoadGen obeys, each with its attribute of `TestSettings`.
ATTRIBUTES = {"max_duration": "max_duration_ms", "coalesce_queries": "server_coalesce_queries"} | {
    key: key
    for key in """
        min_query_count max_query_count qsl_rng_seed sample_index_rng_seed schedule_rng_seed
        performance_issue_unique performance_issue_same performance_issue_same_index
        sample_concatenate_permutation infer_token_latencies token_latency_scaling_factor
        test05 test05_qsl_rng_seed test05_sample_index_rng_seed test05_schedule_rng_seed
    """.split()
}
PERCENTILE = "target_latency_percentile"
LOADED = "performance_sample_count_override"
SCORED = "accuracy_sample_count_override"
#: MLPerf's own files have these, but they change no test that npbench runs.
WITHOUT_EFFECT = {"target_duration", "print_timestamps", "ttft_latency", "tpot_latency"}

_LOGGING = {"accuracy_log_probability", "accuracy_log_sampling_target", "accuracy_log_rng_seed"}
_CHECKED = {"mode", "use_token_latencies", "max_async_queries"}
_KNOWN = {*FLAGS, *ATTRIBUTES, PERCENTILE, LOADED, SCORED, *WITHOUT_EFFECT, *_LOGGING, *_CHECKED}
_FRACTIONS = {"target_qps", "target_latency", "accuracy_log_probability", PERCENTILE}
_MODES = {1: "--accuracy", 3: "--find_peak_performance"}


def bad_line(key: str, value: float) -> str | None:
    """What is wrong with one line, as the rest of a sentence."""
    if key not in _KNOWN:
        return f'unknown key "{key}"{suggestion(key, sorted(_KNOWN), "docs/models.md lists the keys")}'
    bits = 64 if key.endswith("_seed") else 31
    if value >= 2**bits or (key not in _FRACTIONS and value != int(value)):
        return f"{key} must be a {'' if key in _FRACTIONS else 'whole '}number under {2**bits:,}"
    if key == PERCENTILE and not 0 < value < 100:
        return f"{key} must lie between 0 and 100"
    if key == "accuracy_log_probability" and value > 100:
        return f"{key} is a percentage, so it must be at most 100"
    if key in ("target_qps", "samples_per_query") and not value:
        return f"{key} must be above 0"
    return None


def impossible(conf: dict[str, float], scenario: str, mode_is_given: bool) -> str | None:
    """What a configuration asks for that a test cannot do, and what to do about it."""
    if (mode := conf.get("mode", 2)) != 2 and not mode_is_given:
        flag = _MODES.get(int(mode), "one run with --accuracy and one without")
        return f"mode = {mode:g}, but only flags choose the mode; remove the line, and use {flag}"
    if conf.get("use_token_latencies"):
        return "use_token_latencies, but models here answer whole samples; set it to 0 in --user_conf"
    if scenario == "Server" and conf.get("max_async_queries"):
        return (
            "max_async_queries, but LoadGen never sees a query waiting here; remove it, and use --max_latency"
        )
    if conf.get("performance_issue_unique") and conf.get("performance_issue_same"):
        return "both performance_issue_unique and performance_issue_same; keep one of them"
    return None
