"""heat_3d in PyTorch: the centre's four terms are gathered, and each step sums into its destination."""

import torch

INNER, BEFORE, AFTER = slice(1, -1), slice(None, -2), slice(2, None)


def neighbours(grid: torch.Tensor) -> list[torch.Tensor]:
    places = [(side, INNER, INNER) for side in (BEFORE, AFTER)]
    return [grid[place[turn:] + place[:turn]] for place in places for turn in range(3)]


def kernel(TSTEPS: int, A: torch.Tensor, B: torch.Tensor) -> None:
    sweeps = [
        (new[INNER, INNER, INNER], old[INNER, INNER, INNER], neighbours(old)) for old, new in ((A, B), (B, A))
    ]
    for _t in range(1, TSTEPS):
        for inner, centre, (first, *others) in sweeps:
            torch.add(first, centre, alpha=2.0, out=inner)
            for neighbour in others:
                inner += neighbour
            inner *= 0.125
