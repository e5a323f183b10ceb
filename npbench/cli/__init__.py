"""The command line: parse, call the API, print. A command imports what it needs only when it runs."""

# Nothing is imported up here, where a Ctrl-C would end in a traceback.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from npbench.cli.parsing import Parser

# Each has the module of its name, except that `list` has `listing`.
_COMMANDS = """
    run infer results plot report history compare gate comment replay pack merge check list show new suite doctor cache
""".split()


def main(arguments: "Sequence[str] | None" = None) -> int:
    """Without `arguments`, this is the `npbench` program."""
    if arguments is None:
        return _program(lambda: _dispatch(None))
    from npbench.cli.exits import code_of

    return code_of(lambda: _dispatch(arguments))


def script(name: str) -> int:
    """Be the program of one of NPBench's scripts."""

    def start() -> int:
        from npbench.cli import scripts

        return getattr(scripts, name)()

    return _program(start)


def build_parser() -> "Parser":
    import importlib

    import npbench
    from npbench.cli.parsing import Parser, add_places

    parser = Parser(prog="npbench", description=(npbench.__doc__ or "").splitlines()[0])
    parser.add_argument("--version", action="version", version=f"npbench {npbench.__version__}")
    add_places(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in _COMMANDS:
        module = importlib.import_module(f"npbench.cli.{'listing' if name == 'list' else name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(execute=module.execute)
        add_places(command, inherit=True)
    return parser


def _dispatch(arguments: "Sequence[str] | None") -> int:
    import gc
    import sys

    # Reading 100,000 rows would spend half a second in collections that find nothing.
    gc.set_threshold(50_000)
    parser = build_parser()
    parsed = parser.parse_args(arguments)
    if parsed.command is None:
        parser.print_help(sys.stderr)
        return 2
    parsed.suite = parsed.suite + parsed.more_suites
    return parsed.execute(parsed)


def _program(command: "Callable[[], int]") -> int:
    try:
        from npbench.cli.exits import as_program

        return as_program(command)
    except KeyboardInterrupt:  # before it has taken charge of them
        return 130
