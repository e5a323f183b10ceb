"""The lowering to loop nests, for frameworks that compile scalar code: `entry.lower(program, arguments, options)`.

The result is again a program, in this smaller language. An *element* is an `Index` of a variable with an `At` on every
axis. A *scalar* is a `Const`, a `Var` or `Invoke` without axes, a `Dim`, an element, or a `Map` or `Choose` of scalars.

    Assign    a scalar; or, to an array variable: another variable, `Allocate`, `Invoke`, or a whole-array node
    Store     a scalar of the array's dtype to an element, without `combine`
    Call      as before, with variables for arrays
    For, While, If, Break, Continue, Raise, Check, Comment    as before, on scalars
    Independent, Accumulate    a kind of `For` and a kind of `Assign`; see `nodes.py`

- Arrays that are given to a call or returned are variables. Every new array is in C order.
- The whole-array nodes have variables as operands and stand alone on the right of an `Assign`. They are `Library`
  (which may give a number), `Sort` of a vector, and what `Options` allows: `Matmul`, `Copy` and views.
- Each operand of a `Map` has the dtype in `dtypes`, through an `astype` if need be. The result must have the node's
  dtype: a printer whose framework widens narrow numbers converts it back. There is no `where`; it is a `Choose`.
  `maximum` and `minimum` pass NaN on, as in NumPy. With `Options.joins_parts` there is one more, `complex`.
  Python numbers (`weak`) are as good as their 64-bit dtypes.
- An index is `At.index`, an integer of any dtype. `At.position` is None where it depends on the data.
- Print `lengths`, indices and bounds, and not the sizes in types: those may name variables that are gone.

What cannot be said within the options raises `Unsupported`. Without `Options.views` that includes a helper that returns
a view of its argument, so read such a program with `Target(keeps_helpers=False)`.
"""
