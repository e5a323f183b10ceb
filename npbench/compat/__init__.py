"""NPBench's scripts, with their flags and their way of running."""


def script(name: str) -> int:
    """Be the program of one of them."""
    from npbench.cli import as_program

    def start() -> int:
        from npbench.compat import scripts

        return getattr(scripts, name)()

    return as_program(start)
