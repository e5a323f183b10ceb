"""A framework whose derived ports are files, and a function for it to derive them from."""

from harness import write

# Its "compiler" copies the function's source.
CLASS = """
    import inspect
    import os

    import numpy as np

    from npbench import Framework, Unavailable, Unsupported

    def log(event):
        with open(os.environ["TOY_LOG"], "a") as file:
            print(event, file=file)

    class Printer(Framework):
        derived_variants = tuple(os.environ.get("TOY_VARIANTS", "one two").split())

        def prepare(self):
            if self.info["arch"] == "gpu":
                raise Unavailable("no device found")

        def port_text(self, bench, name, data):
            log(f"derive {name}")
            function, arguments = bench.info["func_name"], ",".join(bench.info["input_args"])
            body = f"{inspect.getsource(bench.reference())}\\n{function} = {bench.reference().__name__}\\n"
            call = f"return {function}( {arguments} )"
            if name == "refused":
                raise Unsupported("mine.py:7: it cannot be done")
            if name == "buggy":
                raise KeyError("no such node")
            if name == "fatal":
                os.abort()
            if name == "garbled":
                return "def ("
            if name == "raising":
                body = f"def {function}({arguments}):\\n    return 1 // 0\\n"
            if name == "wrong":
                body = f"def {function}({arguments}):\\n    return x + 1\\n"
            if name == "wrong_drop_in":
                call += " + 1"
            if name == "sized":
                call += " + (len(x) != 20)"
            if name == "assuming":
                call += " if len(x) > 2 else exec('raise ValueError(\\"this port assumes more\\")')"
            tuning = os.environ.get("TOY_TUNING", "")
            return f"# {name} {self.info['arch']} {tuning}\\n{body}\\ndef drop_in({arguments}): {call}\\n"
"""
MINE = """
    import numpy as np

    def initialize(n=20):
        return np.linspace(1, 2, n), np.linspace(3, 5, n)

    def kernel(x, y):
        y += 2 * x
        return x * y

    def other(x, y):
        return x - y
"""


def install(suite, monkeypatch):
    """Adds `toy` and `toy_gpu` to a suite and mine.py to the current folder, and returns the log of derivations."""
    write(suite.root / "printer.py", CLASS)
    suite.framework(**{"class": "printer.py:Printer"})
    suite.framework("toy_gpu", postfix="toy", arch="gpu", **{"class": "printer.py:Printer"})
    write(suite.root.with_name("home") / "mine.py", MINE)
    log = write(suite.root.with_name("log"), "")
    monkeypatch.setenv("TOY_LOG", str(log))
    return log
