"""The elastic protocol, written with ASE alone."""

import numpy as np
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from ase.units import GPa

PAIRS = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]


def tensor_of(atoms, calculator, free_shape=True, force=1e-3, optimiser=BFGS):
    """Relaxes the cell, and takes central differences of the stress at strains of 1 %."""
    atoms = atoms.copy()
    atoms.calc = calculator
    whole = FrechetCellFilter(atoms, hydrostatic_strain=not free_shape)
    optimiser(whole, logfile=None).run(fmax=force)
    tensor = np.zeros((6, 6))
    for column, (i, j) in enumerate(PAIRS):
        for sign in (1, -1):
            strain = np.zeros((3, 3))
            strain[i, j] = strain[j, i] = sign * (0.01 if i == j else 0.005)
            strained = atoms.copy()
            strained.calc = calculator
            strained.set_cell(atoms.cell @ (np.eye(3) + strain), scale_atoms=True)
            optimiser(strained, logfile=None).run(fmax=force)
            tensor[:, column] += sign * strained.get_stress() / GPa / 0.02
    return (tensor + tensor.T) / 2


def hill_moduli(tensor):
    """B and G."""

    def sums(matrix):
        normal = np.trace(matrix[:3, :3])
        return normal, (matrix[:3, :3].sum() - normal) / 2, np.trace(matrix[3:, 3:])

    a, b, c = sums(tensor)
    x, y, z = sums(np.linalg.inv(tensor))
    bulk = ((a + 2 * b) / 9 + 1 / (x + 2 * y)) / 2
    return bulk, ((a - b + 3 * c) / 15 + 15 / (4 * x - 4 * y + 3 * z)) / 2
