"""Measuring whole models under MLPerf's LoadGen."""
