"""Fourth-order horizontal diffusion with a flux limiter, from the COSMO weather model through gt4py."""

import numpy as np


def kernel(in_field: np.ndarray, out_field: np.ndarray, coeff: np.ndarray) -> None:
    laplacian = 4.0 * in_field[1:-1, 1:-1, :] - (
        in_field[2:, 1:-1, :] + in_field[:-2, 1:-1, :] + in_field[1:-1, 2:, :] + in_field[1:-1, :-2, :]
    )

    raw_x = laplacian[1:, 1:-1, :] - laplacian[:-1, 1:-1, :]
    flux_x = np.where(raw_x * (in_field[2:-1, 2:-2, :] - in_field[1:-2, 2:-2, :]) > 0.0, 0.0, raw_x)

    raw_y = laplacian[1:-1, 1:, :] - laplacian[1:-1, :-1, :]
    flux_y = np.where(raw_y * (in_field[2:-2, 2:-1, :] - in_field[2:-2, 1:-2, :]) > 0.0, 0.0, raw_y)

    out_field[:, :, :] = in_field[2:-2, 2:-2, :] - coeff * (
        flux_x[1:, :, :] - flux_x[:-1, :, :] + flux_y[:, 1:, :] - flux_y[:, :-1, :]
    )
