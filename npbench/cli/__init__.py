"""The command line: parse, call one capability, print. A command imports what it needs only when it runs."""

# Nothing is imported up here, where a Ctrl-C would end in a traceback.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from npbench.cli.parsing import Parser

_PURPOSE = "Which framework runs your NumPy code fastest, is its answer right, and how sure can you be?"
# Each has the module of its name, unless `_MODULES` gives another.
_COMMANDS = """
    run port infer results plot report history compare gate comment replay pack merge import serve push check
    list show new suite doctor cache
""".split()
_MODULES = {"list": "listing", "import": "importing"}


def main(arguments: "Sequence[str] | None" = None) -> int:
    """Without `arguments`, this is the `npbench` program."""
    if arguments is None:
        return as_program(lambda: _dispatch(None))
    from npbench.cli.exits import code_of

    return code_of(lambda: _dispatch(arguments))


def build_parser(words: "Sequence[str] | None" = None) -> "Parser":
    """Given the command line's `words`, it leaves out what cannot be needed to parse them."""
    import importlib

    from npbench.cli.parsing import Parser, add_places
    from npbench.version import VERSION

    parser = Parser(prog="npbench", description=_PURPOSE)
    parser.add_argument("--version", action="version", version=f"npbench {VERSION}")
    add_places(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in words[:1] if words and words[0] in _COMMANDS else _COMMANDS:
        module = importlib.import_module(f"npbench.cli.{_MODULES.get(name, name)}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if words is None or name in words:
            module.configure(command)
        command.set_defaults(execute=module.execute)
        add_places(command, inherit=True)
    return parser


def _dispatch(arguments: "Sequence[str] | None") -> int:
    import gc
    import sys

    # Reading 100,000 rows would spend half a second in collections that find nothing.
    gc.set_threshold(50_000)
    parser = build_parser(sys.argv[1:] if arguments is None else arguments)
    parsed = parser.parse_args(arguments)
    if parsed.command is None:
        parser.print_help(sys.stderr)
        return 2
    parsed.suite = parsed.suite + parsed.more_suites
    return parsed.execute(parsed)


def as_program(command: "Callable[[], int]") -> int:
    try:
        from npbench.cli import exits

        return exits.as_program(command)
    except KeyboardInterrupt:  # before it has taken charge of them
        return 130
