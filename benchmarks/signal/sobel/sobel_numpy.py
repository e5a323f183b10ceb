"""The length of an image's gradient by Sobel and Feldman's operator. The edge pixels repeat outwards."""

import numpy as np


def kernel(image: np.ndarray) -> np.ndarray:
    padded = np.pad(image, 1, mode="edge")
    across = padded[:, 2:] - padded[:, :-2]
    down = padded[2:] - padded[:-2]
    gx = across[:-2] + 2.0 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2.0 * down[:, 1:-1] + down[:, 2:]
    return np.hypot(gx, gy)
