"""TensorFlow: the program as pure values with static shapes, under one `tf.function` that XLA compiles."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings import values
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers import port_file
from npbench.derive.printers.jax import library
from npbench.derive.printers.python import call
from npbench.derive.printers.tensorflow.expressions import Expressions, Tensor
from npbench.derive.printers.tensorflow.support import SUPPORT
from npbench.derive.reader.target import Target

_IMPORTS = {"tf": "import tensorflow as tf", "xla": "from tensorflow.compiler.tf2xla.python import xla"}
_RESERVED = frozenset([*_IMPORTS, *SUPPORT])
_SETTINGS = """\
# NumPy's precision: no TF32 in a GPU's float32 products.
tf.config.experimental.enable_tensor_float_32_execution(False)"""


def _has(name: str, arguments: Mapping[str, Any]) -> bool:
    return name in ("linspace", "linalg.cholesky") and library.has(name, arguments)


def port(read: Callable[[Target], n.Program]) -> str:
    """`read` reads the reference."""
    options = values.Options(static_shapes=True, lenient=True)
    return TensorflowPrinter(values.lower(read, Target(_has, _RESERVED), options)).text()


class TensorflowPrinter(Expressions):
    title = "TensorFlow"
    imports = port_file.IMPORTS | _IMPORTS
    reserved = _RESERVED
    control = ("_for", "_while", "tf.cond")

    # The file

    def preamble(self) -> list[str]:
        return [_SETTINGS, *[""] * bool(self.program.constants)]

    def constant(self, value: Any, text: str) -> str:
        return call("tf.constant", text) if isinstance(value, np.ndarray) else text

    def needs_wrapper(self) -> bool:
        return super().needs_wrapper() or not all(param.ndim for param in self.program.entry.params)

    def passed(self, text: str, param: n.Var) -> str:
        """`tf.function` compiles again for each Python number, and makes a tensor of each of NumPy's."""
        if param.ndim:
            return call("tf.constant", text)
        if isinstance(param, v.Known):
            return self.python.cast(n.Var(text, type=param.type), n.Type(param.dtype, weak=True))
        return call("tf.constant", call(self.python.dtype(param.dtype), text))

    def to_numpy(self, text: str, value: n.Expr) -> str:
        return f"{text}.numpy()" + ".item()" * (value.type.weak and not value.ndim)

    def on_host(self, text: str, param: n.Var, is_read: bool) -> str:
        return call("np.asarray", text) if is_read else text

    # Functions

    def decorators(self, function: n.Function) -> list[str]:
        is_compiled = self.name_in_program(function) == self.compiled
        return ["@tf.function(jit_compile=True, autograph=False)"] * is_compiled

    def prepared(self, function: n.Function) -> n.Function:
        self.ever_static = frozenset(one.name for one in walk.find(function, v.Known))
        restored = [
            n.Assign(one, build.cast(one, one.dtype))
            for one in function.params
            if isinstance(one, v.Known) and not one.type.weak and self.decorators(function)
        ]
        results = tuple(Tensor(one, type=one.type) for one in function.results)
        return dataclasses.replace(function, body=(*restored, *function.body), results=results)

    # Statements

    def print_Assign(self, node: n.Assign) -> list[str]:
        if v.is_static(node.value) and node.target.name not in self.ever_static:
            return [f"{node.target.name} = {self.tensor(node.value)}"]
        return super().print_Assign(node)

    def handed_on(self, variables: Sequence[n.Var]) -> str:
        return ", ".join(map(self.print_Var, variables))

    def print_Loop(self, node: v.Loop) -> list[str]:
        self.helper("_for")
        return super().print_Loop(node)

    def print_Repeat(self, node: v.Repeat) -> list[str]:
        self.helper("_while")
        return super().print_Repeat(dataclasses.replace(node, test=Tensor(node.test, type=node.test.type)))
