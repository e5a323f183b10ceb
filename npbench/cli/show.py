"""Show the descriptor, files and origin of a benchmark, framework, model or suite, without running it."""

import argparse
import json

from npbench.cli import parsing
from npbench.cli.printing import print_json, print_table, say
from npbench.cli.suite import origin


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="or SUITE:NAME")
    kinds = ("benchmark", "framework", "model", "suite")
    parser.add_argument("--kind", choices=kinds, help="(default: the first of these that has the name)")
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.models.listing import manifest_values
    from npbench.suites.show import show

    shown = show(parsed.name, parsed.kind, parsed.suite, manifest_values)
    if parsed.json:
        print_json(shown)
        return 0
    facts = {
        shown["kind"]: shown["name"],
        "suite": shown["suite"],
        "origin": origin(shown["origin"]),
        "folder": shown["origin"]["folder"],
        "suite id": shown["origin"]["id"],
        "licence": shown["origin"]["license"] or "not stated",
        "python": shown.get("python"),
        "see also": " ".join(shown.get("namesakes", ())),
    }
    for name, value in facts.items():
        if value:
            say(f"{name:11}{value}")
    say("")
    for key, value in shown["descriptor"].items():
        if isinstance(value, dict) and any(isinstance(inner, dict) for inner in value.values()):
            say("\n".join([f"{key}:", *(f"  {name}: {_text(inner)}" for name, inner in value.items())]))
        else:
            say(f"{key}: {_text(value)}")
    for entry in shown.get("known_failures", ()):
        say(f"known failure: {_text(entry)}")
    if shown["files"]:
        say("")
        print_table(("role", "file"), ((file["role"], file["path"]) for file in shown["files"]))
    return 0


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
