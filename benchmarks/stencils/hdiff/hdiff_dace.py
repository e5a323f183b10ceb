"""One map with no temporary arrays: recomputing five Laplacians costs less than storing them."""

# A tasklet names its inputs and outputs with << and >>, which linters take for shifts.
# ruff: noqa: F821, F841
# mypy: disable-error-code="name-defined, used-before-def, has-type"

import dace

I, J, K = (dace.symbol(name, dace.int64) for name in ("I", "J", "K"))


@dace.program
def kernel(
    in_field: dace.float64[I + 4, J + 4, K], out_field: dace.float64[I, J, K], coeff: dace.float64[I, J, K]
):
    for i, j, k in dace.map[0:I, 0:J, 0:K]:
        with dace.tasklet:
            f << in_field[i : i + 5, j : j + 5, k]
            c << coeff[i, j, k]
            out >> out_field[i, j, k]
            here = 4.0 * f[2, 2] - (f[3, 2] + f[1, 2] + f[2, 3] + f[2, 1])
            east = 4.0 * f[3, 2] - (f[4, 2] + f[2, 2] + f[3, 3] + f[3, 1]) - here
            west = here - (4.0 * f[1, 2] - (f[2, 2] + f[0, 2] + f[1, 3] + f[1, 1]))
            north = 4.0 * f[2, 3] - (f[3, 3] + f[1, 3] + f[2, 4] + f[2, 2]) - here
            south = here - (4.0 * f[2, 1] - (f[3, 1] + f[1, 1] + f[2, 2] + f[2, 0]))
            east = 0.0 if east * (f[3, 2] - f[2, 2]) > 0.0 else east
            west = 0.0 if west * (f[2, 2] - f[1, 2]) > 0.0 else west
            north = 0.0 if north * (f[2, 3] - f[2, 2]) > 0.0 else north
            south = 0.0 if south * (f[2, 2] - f[2, 1]) > 0.0 else south
            out = f[2, 2] - c * (east - west + north - south)
