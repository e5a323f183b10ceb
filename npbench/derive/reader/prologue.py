"""Moving the calls of libraries that need none of a function's work to a function that NumPy runs before it."""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sharing import Sharing
from npbench.derive.core.sizes import ONE, ZERO, Extent, Size

NAME = "_in_numpy"
_SOME_LENGTH = 100
_WORK = (n.Map, n.Reduce, n.Scan, n.Matmul, n.Sort, n.Library, n.Invoke, n.Gather, n.Compress, n.Store)


def split(program: n.Program, objects: dict[n.Var, str]) -> n.Program:
    """`objects` are further parameters that only the prologue can take, each with the Python that gets it."""
    entry, interface = program.entry, program.interface
    if not any(walk.find(entry, n.Host)):
        return program
    early, rest, moved = _divided(program, {var.name for var in objects})
    names = walk.Names.within(entry, program)
    used = walk.mentions((tuple(rest), entry.results))
    results, params, first, requires, example = list[n.Expr](), [], [], [], dict(program.example)
    for var in (one for one in moved if one.name in used):
        # Only its shape is used, and only to tune the port.
        example[var.name] = np.zeros(moved[var] or (_SOME_LENGTH,) * var.ndim, var.dtype)
        if var.ndim or var.dtype.kind in "fc":
            shape = tuple(
                size if size == 1 else Size.of(Extent(var.name, at)) for at, size in enumerate(var.shape)
            )
            requires += [
                Condition(a - b, is_equality=True) for a, b in zip(shape, var.shape, strict=True) if a != b
            ]
            results.append(var)
            params.append(build.retyped(var, shape=shape))
        else:  # Some frameworks would compile again for each value of an integer.
            results.append(build.allocate([ONE], var.dtype, var))
            params.append(n.Var(names.new(f"{var.name}_held"), type=results[-1].type))
            value = build.cast(build.element(params[-1], ZERO), var.dtype, var.type.weak)
            first.append(n.Assign(var, value, place=entry.place))
            example[params[-1].name] = example.pop(var.name)[None]
    fixed = {*(one.name for one in (*entry.params, *params))}
    doc = "What NumPy and SciPy do before the compiled part."
    prologue = tidy.prune(n.Function(NAME, (), tuple(early), tuple(results), doc), in_sizes=False)
    every = dict(zip(entry.params, interface.inputs, strict=True)) | objects
    taken = {var: text for var, text in every.items() if var.name in walk.mentions(prologue, in_sizes=False)}
    prologue = tidy.forward(
        dataclasses.replace(prologue, params=tuple(taken), temporaries=entry.temporaries), False
    )
    texts = walk.Names([*interface.arguments, *program.constants, interface.name])
    own = tuple(texts.new(one.name) for one in params)
    entry = dataclasses.replace(
        entry,
        params=(*entry.params, *params),
        body=(*first, *rest),
        requires=entry.requires + tuple(one for one in requires if one.size.names <= fixed),
    )
    entry = tidy.prune(entry)
    written = Sharing(entry, program.function).changed_by(entry.body) & {one.name for one in params}
    entry = dataclasses.replace(entry, writes=entry.writes | written, temporaries=entry.temporaries - fixed)
    interface = dataclasses.replace(
        interface,
        inputs=interface.inputs + own,
        homes={**interface.homes, **dict.fromkeys(own, "")},
        early_inputs=tuple(taken.values()),
        early_results=own,
    )
    return dataclasses.replace(
        program,
        functions=(*program.functions[:-1], entry),
        interface=interface,
        example=example,
        prologue=prologue if early else None,
    )


def _divided(program: n.Program, objects: set[str]) -> tuple[list[n.Stmt], list[n.Stmt], dict[n.Var, Any]]:
    """The prologue's statements, the entry's, and the variables that pass between them with their shapes."""
    entry = program.entry
    sharing = Sharing(entry, program.function)
    #: The variables that have the same value in the prologue, and those of which only the shape is the same.
    valid = {*objects, *program.constants, *(one.name for one in entry.params)}
    changed: set[str] = set()
    early, rest, moved, is_in_turn = list[n.Stmt](), list[n.Stmt](), dict[n.Var, Any](), True

    def by_formula(node: Any) -> n.Expr | None:
        is_lost = isinstance(node, n.Expr) and node.type.value is not None and not is_early(node)
        return build.cast(build.from_size(node.type.value), node.dtype, node.type.weak) if is_lost else None

    def is_early(node: Any) -> bool:
        shaped = {one.name for one in walk.find(node, n.Dim)} - {one.name for one in entry.params}
        return shaped <= valid and walk.reads(node) <= valid - changed

    for statement in entry.body:
        if isinstance(statement, n.Call) and isinstance(statement.call, n.Host):
            call = walk.rewrite(statement.call, by_formula)
            is_cheap = all(_is_cheap(given) for _, given in call.arguments)
            if is_cheap and is_early(call) and (is_in_turn or not call.is_ordered):
                early.append(dataclasses.replace(statement, call=call))
                moved |= zip(statement.targets, call.shapes, strict=True)
                valid |= {one.name for one in statement.targets}
                continue
        rest.append(statement)
        is_in_turn &= not any(one.is_ordered for one in walk.find(statement, n.Host))
        if isinstance(statement, n.Assign) and _is_cheap(value := walk.rewrite(statement.value, by_formula)):
            if is_early(value) and statement.target not in entry.params:
                early.append(dataclasses.replace(statement, value=value))
                valid.add(statement.target.name)
                changed.discard(statement.target.name)
                continue
        valid -= walk.assigned(statement)
        changed |= sharing.changed_by(statement)
    return early, rest, moved


def _is_cheap(value: n.Expr) -> bool:
    """Whether it is a view, or arithmetic on numbers. All other work belongs to the framework."""
    return all(
        isinstance(one, (n.Var, n.Const, n.Dim, n.Choose, *n.VIEWS))
        or (isinstance(one, n.Map) and not one.ndim)
        for one in walk.find(value, n.Expr)
    )


def has_work(program: n.Program) -> bool:
    """Whether anything is left for the framework."""
    return any(map(is_work, walk.everything([(one.body, one.results) for one in program.functions])))


def is_work(node: Any) -> bool:
    is_operation = isinstance(node, _WORK) and not isinstance(node, n.Host)
    return is_operation and (isinstance(node, n.Stmt) or node.type.value is None)
