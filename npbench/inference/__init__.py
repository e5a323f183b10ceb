"""Whole models under MLPerf's LoadGen. A suite's own backend subclasses `npbench.inference.backends.Backend`."""
