"""Taking in what Google Benchmark and pytest-benchmark have measured."""
