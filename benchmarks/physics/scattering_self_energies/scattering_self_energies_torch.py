"""scattering_self_energies in PyTorch: for each q and w, the other six loops are batched matrix products."""

import torch


def kernel(
    neigh_idx: torch.Tensor, dH: torch.Tensor, G: torch.Tensor, D: torch.Tensor, Sigma: torch.Tensor
) -> None:
    NE = G.shape[1]
    Nqz, Nw = D.shape[:2]
    electron = torch.einsum("keabxy,abiyz->keabixz", G[:, :, neigh_idx.long()], dH)
    for q in range(Nqz):
        for w in range(min(Nw, NE)):
            phonon = torch.einsum("abij,abjzy->abizy", D[q, w], dH)
            Sigma[:, w:] += torch.einsum("keabixz,abizy->keaxy", electron[:, : NE - w], phonon)
