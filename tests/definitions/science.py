"""The solvers, simulations, option prices and filters by SciPy, or by another formula."""

import functools
import itertools

import numpy as np
from scipy import linalg, ndimage, signal, sparse, stats


def conjugate_gradient(indptr, indices, data, diagonal, b, x, steps):
    A = sparse.csr_array((data, indices, indptr))
    assert linalg.issymmetric(A.toarray()) and linalg.eigvalsh(A.toarray()).min() > 0
    return sparse.linalg.cg(A, b, x, rtol=0, maxiter=steps, M=sparse.diags_array(1 / A.diagonal()))[0]


def multigrid(u, f, h, cycles):
    """With every operator as a matrix on the unknowns, and the boundary moved into the source."""

    def line(n, *weights):
        return sum(weight * np.eye(n, k=k) for k, weight in enumerate(weights, -1))

    def cycle(x, b, nx, ny, h):
        A = sparse.kronsum(line(ny, -1, 2, -1), line(nx, -1, 2, -1)) / h**2

        def smooth(x):
            return x + 0.8 * (b - A @ x) / A.diagonal()

        x = smooth(smooth(x))
        if nx % 2 and ny % 2 and min(nx, ny) > 1:
            P = np.kron(*(line(n, 0.5, 1, 0.5)[:, 1::2] for n in (nx, ny)))
            x = x + P @ cycle(np.zeros(P.shape[1]), P.T @ (b - A @ x) / 4, nx // 2, ny // 2, 2 * h)
        return smooth(smooth(x))

    x = u[1:-1, 1:-1].flatten()
    u[1:-1, 1:-1] = 0
    b = (f + ndimage.laplace(u) / h**2)[1:-1, 1:-1]
    for _ in range(cycles):
        x = cycle(x, b.ravel(), *b.shape, h)
    return u + np.pad(x.reshape(b.shape), 1)


def tridiagonal(lower, diagonal, upper, rhs):
    bands = np.stack([np.roll(upper, 1, 0), diagonal, np.roll(lower, -1, 0)])
    return np.transpose([linalg.solve_banded((1, 1), bands[..., k], b) for k, b in enumerate(rhs.T)])


def lattice_boltzmann(f, solid, omega, steps):
    c = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]]).T
    weights = np.where(c == 0, 2 / 3, 1 / 6).prod(1)
    opposite = [c.tolist().index(list(-one)) for one in c]
    for _ in range(steps):
        before = f.copy()
        for place in np.ndindex(solid.shape):
            cell = before[:, *place]
            u = cell @ c / cell.sum()
            equilibrium = weights * cell.sum() * (1 + 3 * c @ u + 4.5 * (c @ u) ** 2 - 1.5 * u @ u)
            leaving = cell[opposite] if solid[place] else (1 - omega) * cell + omega * equilibrium
            f[range(9), *((place + c) % solid.shape).T] = leaving
    return f


def lennard_jones(positions, velocities, first, second, cutoff, dt, steps):
    """Over all pairs, which shows that the list misses none."""

    def slope(r):
        return 4 * (-12 * r**-13 + 6 * r**-7)

    def force(x):
        apart = x[:, None] - x
        r = np.linalg.norm(apart, axis=2) + cutoff * np.eye(len(x))
        return np.einsum("ij,ijk->ik", (slope(cutoff) - slope(np.minimum(r, cutoff))) / r, apart)

    for _ in range(steps):
        moved = positions + dt * velocities + dt**2 / 2 * force(positions)
        positions, velocities = moved, velocities + dt / 2 * (force(positions) + force(moved))
    return positions, velocities


def particle_in_cell(x, v, cells, dt, steps):
    """The field is the slope of a potential that solves Poisson's equation."""
    shift = np.roll(np.eye(cells), 1, axis=1)
    for _ in range(steps):
        distance = np.abs((x[:, None] - np.arange(cells) + cells / 2) % cells - cells / 2)
        shape = np.maximum(1 - distance, 0)
        charge = 1 - shape.mean(0) * cells
        potential = np.linalg.pinv(2 * np.eye(cells) - shift - shift.T, rtol=1e-10) @ charge
        field = (shift.T - shift) @ potential / 2
        v = v - dt * shape @ field
        x = x + dt * v
    return field, x, v


def shallow_water(h, hu, hv, dt_over_dx, steps):
    def stencil(q, weights, axis):
        return ndimage.correlate1d(q, weights, axis, mode="wrap")

    for _ in range(steps):
        q = np.stack([h, hu, hv])
        fluxes = {axis: q * q[axis] / h + np.eye(3)[axis, :, None, None] * 9.81 * h**2 / 2 for axis in (1, 2)}
        h, hu, hv = sum(
            stencil(q, [0.25, 0, 0.25], axis) - dt_over_dx * stencil(flux, [-0.5, 0, 0.5], axis)
            for axis, flux in fluxes.items()
        )
    return h, hu, hv


def lorenz96(x, forcing, dt, steps):
    i = np.arange(x.shape[1])
    for _ in range(steps):
        slope, total = 0, 0
        for node, weight in ((0, 1), (0.5, 2), (0.5, 2), (1, 1)):
            y = x + node * dt * slope
            slope = (y[:, (i + 1) % len(i)] - y[:, i - 2]) * y[:, i - 1] - y + forcing
            total += weight * slope
        x = x + dt * total / 6
    return x


def black_scholes(spot, strike, years, volatility, rate):
    """The payoff's mean over a log-normal price, by quadrature, and the put by parity."""
    medians, spreads = spot * np.exp((rate - volatility**2 / 2) * years), volatility * np.sqrt(years)
    z = np.linspace(np.log(strike / medians) / spreads, 10, 20001)
    call = np.trapezoid((medians * np.exp(spreads * z) - strike) * stats.norm.pdf(z), z, axis=0)
    discount = np.exp(-rate * years)
    return discount * call, discount * (call + strike) - spot


def binomial_option(spot, strike, years, volatility, rate, steps):
    up, growth = np.exp(volatility * np.sqrt(years / steps)), np.exp(rate * years / steps)
    p = (growth * up - 1) / (up**2 - 1)

    @functools.cache
    def value(step, level):
        hold = (
            step < steps and (p * value(step + 1, level + 1) + (1 - p) * value(step + 1, level - 1)) / growth
        )
        return np.maximum(hold, strike - spot * up**level)

    return value(0, 0)


def asian_option(normals, strikes, spot, years, volatility, rate):
    times = np.linspace(0, years, normals.shape[1] + 1)[1:]
    brownian = normals @ linalg.cholesky(np.minimum.outer(times, times))
    prices = spot * np.exp((rate - volatility**2 / 2) * times + volatility * brownian)
    payoffs = np.subtract.outer(prices.mean(1), strikes).clip(0) / np.exp(rate * years)
    return payoffs.mean(0), stats.sem(payoffs, ddof=0)


def gaussian_blur(image, sigma, radius):
    return ndimage.gaussian_filter(image, sigma, mode="nearest", radius=radius, axes=(0, 1))


def sobel(image):
    return ndimage.generic_gradient_magnitude(image, ndimage.sobel, mode="nearest")


def bilateral_filter(image, sigma_space, sigma_value, radius):
    offsets = list(itertools.product(range(-radius, radius + 1), repeat=2))
    near = stats.norm.pdf(offsets, scale=sigma_space).prod(1)

    def mean(values):
        return np.average(
            values, weights=near * stats.norm.pdf(values, values[len(values) // 2], sigma_value)
        )

    return ndimage.generic_filter(image, mean, 2 * radius + 1, mode="nearest")


def median_filter(image, radius):
    return ndimage.median_filter(image, 2 * radius + 1, mode="nearest")


def fir_filter(x, taps):
    return signal.fftconvolve(x, taps[None])[:, : x.shape[1]]


def iir_filter(x, coefficients):
    return signal.sosfilt(np.insert(coefficients, 3, 1, axis=1), x, axis=0)


def welch(x, sample_rate, hop):
    return signal.welch(x, sample_rate, nperseg=2 * hop)[1]
