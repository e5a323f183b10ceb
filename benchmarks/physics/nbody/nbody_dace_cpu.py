"""One pass over the other bodies gives a body's acceleration and its potential, with no matrix in between."""

import dace
import numpy as np

N, Nt = (dace.symbol(name, dace.int64) for name in ("N", "Nt"))


@dace.program
def kernel(
    mass: dace.float64[N, 1],
    pos: dace.float64[N, 3],
    vel: dace.float64[N, 3],
    dt: dace.float64,
    G: dace.float64,
    softening: dace.float64,
):
    total = 0.0
    for i in range(N):
        total = total + mass[i, 0]
    for axis in range(3):
        momentum = 0.0
        for i in range(N):
            momentum = momentum + mass[i, 0] * vel[i, axis]
        for i in range(N):
            vel[i, axis] = vel[i, axis] - momentum / total
    KE = np.zeros(Nt + 1, dtype=np.float64)
    PE = np.zeros(Nt + 1, dtype=np.float64)
    acc = np.zeros((N, 3), dtype=np.float64)
    for n in range(Nt + 1):
        # A first step of no length records the initial energies.
        step = dt * min(n, 1)
        for i in range(N):
            for axis in range(3):
                vel[i, axis] = vel[i, axis] + acc[i, axis] * step / 2.0
                pos[i, axis] = pos[i, axis] + vel[i, axis] * step
        for i in range(N):
            ax = 0.0
            ay = 0.0
            az = 0.0
            depth = 0.0
            for j in range(N):
                dx = pos[j, 0] - pos[i, 0]
                dy = pos[j, 1] - pos[i, 1]
                dz = pos[j, 2] - pos[i, 2]
                squared = dx * dx + dy * dy + dz * dz
                softened = squared + softening * softening
                # A body at no distance counts for nothing; the added 1 only keeps the quotient finite.
                pull = mass[j, 0] / (softened * np.sqrt(softened) + (softened == 0.0))
                ax = ax + dx * pull
                ay = ay + dy * pull
                az = az + dz * pull
                depth = depth + mass[j, 0] * (squared > 0.0) / (np.sqrt(squared) + (squared == 0.0))
            acc[i, 0] = G * ax
            acc[i, 1] = G * ay
            acc[i, 2] = G * az
            PE[n] = PE[n] - 0.5 * G * mass[i, 0] * depth
            for axis in range(3):
                vel[i, axis] = vel[i, axis] + acc[i, axis] * step / 2.0
                KE[n] = KE[n] + 0.5 * mass[i, 0] * vel[i, axis] * vel[i, axis]
    return KE, PE
