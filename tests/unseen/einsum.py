"""Stress and strain energy of finite elements, by index notation."""

import numpy as np


def initialize(elements=20, nodes=4):
    rng = np.random.default_rng(12)
    return (
        rng.random((3, 3, 3, 3)),
        rng.normal(size=(elements, nodes, 3)),
        rng.normal(size=(elements, nodes, 3)),
    )


def kernel(stiffness, gradients, displacements):
    grad_u = np.einsum("eni,enj->eij", displacements, gradients)
    strain = 0.5 * (grad_u + np.transpose(grad_u, (0, 2, 1)))
    stress = np.einsum("ijkl,ekl->eij", stiffness, strain)
    return stress, 0.5 * np.einsum("eij,eij->e", stress, strain)
