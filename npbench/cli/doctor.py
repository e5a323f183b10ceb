"""Say which frameworks work on this machine, and how to get the others."""

import argparse
import sys
from typing import Any

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say

_LABELS = {"memory_gib": "memory (GiB)", "blas": "NumPy's BLAS", "system_blas": "system BLAS"}


def configure(parser: argparse.ArgumentParser) -> None:
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "NAME"}
    parser.add_argument("-f", "--framework", **names, help="names, globs or @tags (default: all)")
    changes = parser.add_mutually_exclusive_group()
    for flag, meaning in {
        "--install": "make an environment from a framework's `requires` with pip, and run it there from now on",
        "--uninstall": "delete that environment",
    }.items():
        changes.add_argument(flag, **names, help=meaning)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    if parsed.uninstall:
        return _uninstall(parsed)
    from npbench.doctor.diagnosis import doctor

    if parsed.install and sys.stderr.isatty():
        say(f"installing {', '.join(parsed.install)} with pip; this can take minutes", error=True)
    found = doctor(parsed.framework, parsed.install, parsed.suite)
    rows, machine = found.rows, found.attrs["machine"]
    if parsed.json:
        print_json({"machine": machine, "frameworks": rows})
        return exit_code(found.attrs)
    for name, value in machine.items():
        say(
            f"{_LABELS.get(name, name):14}{(', '.join(value) if isinstance(value, list) else value) or 'none'}"
        )
    say("")
    columns = ("framework", "status", "version", "reason")
    print_table((*columns[:-1], "note"), ([row[name] for name in columns] for row in rows))
    elsewhere = [row for row in rows if row["status"] == "ok" and row["python"] != machine["executable"]]
    for row in elsewhere:
        say(f"\n{row['framework']} runs under {row['python']}")
    for row in rows:
        if row["fix"]:
            say(f"\nfor {row['framework']}:\n  {row['fix']}")
    return exit_code(found.attrs)


def _uninstall(parsed: argparse.Namespace) -> int:
    from npbench.doctor.own_environments import uninstall

    removed = []
    for name in parsed.uninstall:
        for folder in uninstall(name, parsed.suite):
            removed.append(str(folder))
            say(f"removed {folder}", error=parsed.json)
    if parsed.json:
        print_json({"removed": removed})
    return 0
