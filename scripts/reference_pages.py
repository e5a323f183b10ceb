"""Write the command-line and Python references from the parser and from the public names.

Each page keeps its introduction, and everything after MARK is replaced. With --check, nothing is written, and the
exit code is 1 if a page is out of date.
"""

import argparse
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import npbench
from npbench.cli import build_parser
from npbench.port.options import PortOptions
from npbench.share.options import PushOptions, ServeOptions

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARK = "<!-- `python scripts/reference_pages.py` writes the rest of this page from the code. -->\n"
# The page that explains each command, and the function of the same name.
GUIDES = {
    "running.md": "run",
    "your-own-function.md": "measure",
    "port.md": "port",
    "models.md": "infer list_models",
    "figures.md": "results plot",
    "report.md": "report",
    "history.md": "history",
    "regressions.md": "compare gate",
    "pull-requests.md": "comment",
    "replay.md": "replay pack",
    "database.md": "merge list_runs",
    "importing.md": "import import_results",
    "server.md": "serve push",
    "validation.md": "check",
    "adding-a-benchmark.md": "new Benchmark",
    "suites.md": "list show suite list_benchmarks list_frameworks",
    "adding-a-framework.md": "doctor Framework Unavailable Unsupported",
    "cache.md": "cache",
    "statuses.md": "UsageError",
}
# These hand their `**options` to a class of options.
KEYWORDS = {"port": PortOptions, "push": PushOptions, "serve": ServeOptions}
# The introduction describes these once.
EVERYWHERE = {"--help", "--db", "--suite"}


def guide(name: str) -> str:
    """A link with the page's own title."""
    page = next((page for page, names in GUIDES.items() if name in names.split()), None)
    if page is None:
        sys.exit(f"{name} has no page in GUIDES of {__file__}")
    title = (DOCS / page).read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
    return f"[{title}]({page})"


def prose(text: str) -> str:
    """Plain text as Markdown: flags become code, and nothing outside backticks is taken for markup."""
    parts = re.split(r"(`[^`]*`)", text)
    for at in range(0, len(parts), 2):
        parts[at] = re.sub(r"(?<![\w-])--?[a-z][\w-]*", r"`\g<0>`", parts[at])
        parts[at] = parts[at].replace("*", r"\*").replace("<", "&lt;")
    return "".join(parts)


def operand(action: argparse.Action) -> str:
    word = str(action.metavar or (action.dest.upper() if action.choices is None else "CHOICE"))
    forms: dict[Any, str] = {0: "", "?": f"[{word}]", "*": f"[{word}…]", "+": f"{word}…"}
    return forms.get(action.nargs, word)


def argument_row(action: argparse.Action) -> str:
    names = " ".join(filter(None, (", ".join(action.option_strings), operand(action))))
    meaning = prose((action.help or "") % vars(action))
    if action.choices is not None:
        choices = "one of " + ", ".join(f"`{one}`" for one in action.choices)
        meaning = f"{choices} {meaning}" if meaning.startswith("(") else f"{meaning}; {choices}"
    # A bar would end the table's cell, and not every renderer takes an escaped one between backticks.
    shown = f"<code>{names}</code>" if "|" in names else f"`{names}`"
    return "| {} | {} |".format(*(text.replace("|", "&#124;") for text in (shown, meaning)))


def subcommands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return {name: command for group in groups for name, command in group.choices.items()}


def command_section(parser: argparse.ArgumentParser, heading: str) -> Iterator[str]:
    name = parser.prog.split()[1]
    arguments = [
        action
        for action in parser._actions
        if action.help != argparse.SUPPRESS
        and not isinstance(action, argparse._SubParsersAction)
        and not EVERYWHERE & set(action.option_strings)
    ]
    arguments.sort(key=lambda action: bool(action.option_strings))
    yield f"{heading} `{parser.prog}`"
    if parser.description:
        yield (
            f"{prose(parser.description)} See {guide(name)}."
            if heading == "##"
            else prose(parser.description)
        )
    if arguments:
        yield "\n".join(["| argument | meaning |", "|---|---|", *map(argument_row, arguments)])
    for command in subcommands(parser).values():
        yield from command_section(command, heading + "#")


def command_line() -> Iterator[str]:
    commands = subcommands(build_parser())
    rows = [
        f"| [`{name}`](#npbench-{name}) | {prose(one.description or '')} |" for name, one in commands.items()
    ]
    yield "\n".join(["| command | what it does |", "|---|---|", *rows])
    for command in commands.values():
        yield from command_section(command, "##")


def signature(name: str, function: Callable[..., Any]) -> str:
    """Without the annotations, whose aliases would be written out in full."""
    found = inspect.signature(function)
    named = {key: one for key, one in found.parameters.items() if key != "self"}
    if name in KEYWORDS:
        del named["options"]
        for key, one in inspect.signature(KEYWORDS[name]).parameters.items():
            named.setdefault(key, one.replace(kind=one.KEYWORD_ONLY))
    parameters = [one.replace(annotation=one.empty) for one in named.values()]
    text = re.sub(r"<(?:built-in )?function (\w+).*?>", r"\1", str(inspect.Signature(parameters)))
    if len(name + text) <= 80:
        return name + text
    return f"{name}(\n{textwrap.fill(text[1:-1], 80, initial_indent='    ', subsequent_indent='    ')}\n)"


def python_api() -> Iterator[str]:
    public = {
        name: getattr(npbench, name) for name in sorted(npbench.__all__, key=lambda name: name[0].isupper())
    }
    summaries = {
        name: " ".join((inspect.getdoc(one) or "").split("\n\n")[0].split()) for name, one in public.items()
    }
    rows = [f"| [`{name}`](#npbench{name.lower()}) | {prose(text)} |" for name, text in summaries.items()]
    yield "\n".join(["| name | what it does or returns |", "|---|---|", *rows])
    for name, one in public.items():
        yield f"## `npbench.{name}`"
        if not (inspect.isclass(one) and issubclass(one, Exception)):
            yield f"```text\n{signature(name, one)}\n```"
        yield f"{prose(inspect.getdoc(one) or '')}\n\nSee {guide(name)}."


def main() -> int:
    stale = []
    for name, sections in (("command-line.md", command_line), ("python-api.md", python_api)):
        before = (DOCS / name).read_text(encoding="utf-8")
        after = before[: before.index(MARK)] + MARK + "\n" + "\n\n".join(sections()) + "\n"
        if "--check" not in sys.argv:
            (DOCS / name).write_text(after, encoding="utf-8")
        elif after != before:
            stale.append(name)
            print(f"docs/{name} is out of date; run `python scripts/reference_pages.py`")
    return int(bool(stale))


if __name__ == "__main__":
    sys.exit(main())
