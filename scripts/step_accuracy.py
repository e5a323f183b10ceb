"""How often the history finds a step, and how often it flags a flat series, on seeded series.

The first line is the target: 95% of steps found within two runs of their place, and at most 1% of flat series flagged.
"""

import argparse
from collections.abc import Callable

import numpy as np

from npbench.results.stats.steps import find_steps

Noise = Callable[[np.random.Generator, int], np.ndarray]


def normal(rng: np.random.Generator, runs: int) -> np.ndarray:
    return rng.normal(0, 0.03, runs)


def loud(rng: np.random.Generator, runs: int) -> np.ndarray:
    return rng.normal(0, 0.1, runs)


def stalls(rng: np.random.Generator, runs: int) -> np.ndarray:
    """One run in fifty takes up to three times as long."""
    return normal(rng, runs) + (rng.random(runs) < 0.02) * np.log(rng.uniform(1.2, 3, runs))


def heavy_tails(rng: np.random.Generator, runs: int) -> np.ndarray:
    """Student's t with three degrees of freedom, and the same standard deviation."""
    return rng.standard_t(3, runs) * 0.03 / np.sqrt(3)


def moods(rng: np.random.Generator, runs: int) -> np.ndarray:
    """Each run shares noise with its neighbours."""
    return np.convolve(normal(rng, runs + 2), np.ones(3) / np.sqrt(3), "valid")


# Each with its noise, its runs, its number of steps and their size.
CASES: dict[str, tuple[Noise, int, int, float]] = {
    "200 runs, 3% noise, a 10% step": (normal, 200, 1, 1.1),
    "with 2% outliers": (stalls, 200, 1, 1.1),
    "with heavy tails": (heavy_tails, 200, 1, 1.1),
    "with noise shared by three runs": (moods, 200, 1, 1.1),
    "four 10% steps": (normal, 200, 4, 1.1),
    "30 runs, a 10% step": (normal, 30, 1, 1.1),
    "10 runs, a 30% step": (normal, 10, 1, 1.3),
    "5 runs, a 50% step": (normal, 5, 1, 1.5),
    "10 runs, 10% noise, a 2× step": (loud, 10, 1, 2.0),
}


def rates(noise: Noise, runs: int, steps: int, size: float, count: int, seed: int) -> dict[str, float]:
    """Shares of `count` series. A lone step lies anywhere with two runs on each side, and goes up or down."""
    rng = np.random.default_rng(seed)
    found = covered = confirmed = flagged = 0
    for _ in range(count):
        alarms = find_steps(np.exp(noise(rng, runs)).tolist())
        flagged += bool(alarms)
        confirmed += any(not step.pending for step in alarms)

        logs, stretch = noise(rng, runs), runs // steps
        places = [int(start + rng.integers(2, stretch - 1)) for start in range(0, runs, stretch)]
        for place in places:
            logs[place:] += rng.choice([-1, 1]) * np.log(size)
        detected = [step for step in find_steps(np.exp(logs).tolist()) if not step.pending]
        for place in places:
            found += any(abs(step.index - place) <= 2 for step in detected)
            covered += any(step.earliest <= place <= step.latest for step in detected)
    return {
        "found within 2 runs": found / steps / count,
        "inside the range": covered / steps / count,
        "flat, with a step": confirmed / count,
        "or a pending one": flagged / count,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=2000, help="of each kind (default: 2000)")
    parser.add_argument("--seed", type=int, default=0)
    parsed = parser.parse_args()
    for name, case in CASES.items():
        shares = rates(*case, parsed.series, parsed.seed)
        print(f"{name:32}", "   ".join(f"{what} {share:6.1%}" for what, share in shares.items()))


if __name__ == "__main__":
    main()
