"""Truth values as NPBench's flags take them."""

import argparse


def str2bool(value: str | bool) -> bool:
    text = str(value).strip().lower()
    if text not in ("yes", "true", "t", "y", "1", "no", "false", "f", "n", "0"):
        raise argparse.ArgumentTypeError(f'"{value}" is not yes/no, true/false, t/f, y/n or 1/0')
    return text in ("yes", "true", "t", "y", "1")
