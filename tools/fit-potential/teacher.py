"""Nequix, corrected to DFT, which labels the cells that no DFT set covers."""

from pathlib import Path

import numpy as np
from cells import A_DFT, ELEMENTS, GPA, Cell, pure_cell
from constants import TO_MODES, Consensus
from data import BINARIES
from evaluators import VOLUME, Evaluator, Frame

# Nequix's forces are 0.94 of DFT's on the binaries and the cool pure metals of Li et al.
STIFFENING = 1.06


class Teacher:
    def __init__(self, weights: Path) -> None:
        self.nequix = Evaluator("nequix", weights)
        pure = [self.nequix.relax(pure_cell(x), VOLUME) for x in np.eye(len(ELEMENTS))]
        self.a = np.array([(2 * frame.cell.volume) ** (1 / 3) for frame in pure])
        self.energies = np.array([frame.energy for frame in pure])
        self.mixing_error = np.zeros((len(ELEMENTS), len(ELEMENTS)))
        for row in BINARIES:
            error = STIFFENING * float(row["nequix_meV_per_atom"]) - float(row["dft_meV_per_atom"])
            self.mixing_error[ELEMENTS.index(row["a"]), ELEMENTS.index(row["b"])] = error / 1000

    def rescaled(self, cell: Cell) -> Frame:
        """With lengths scaled to the DFT lattice constants, and energies from the pure metals."""
        x = cell.fractions
        scale = (x @ self.a) / (x @ A_DFT)
        frame = self.nequix.relax(cell._replace(vectors=cell.vectors * scale))
        energy = frame.energy - cell.size * x @ self.energies
        return Frame(cell, energy, frame.stress * scale**3, frame.forces * scale)

    def label(self, cell: Cell, at_rest: Cell, consensus: Consensus) -> Frame:
        """That energy, stiffened, less its error in mixing as a regular solution, plus the elastic
        energy V e.dC.e / 2 that gives it the consensus's constants. The strain e is counted from
        `at_rest`, the same cell in cubic axes at zero pressure."""
        frame, x = self.rescaled(cell), cell.fractions
        truth = consensus.truth(x[None])[0]
        missing = truth - STIFFENING * (truth + consensus.bias("Nequix", x[None])[0])
        c11, c12, c44 = missing @ np.linalg.inv(TO_MODES) / GPA
        e = np.linalg.solve(at_rest.vectors, cell.vectors) - np.eye(3)
        strain = np.r_[np.diag(e), (e + e.T)[[1, 0, 0], [2, 2, 1]]]
        stress = np.r_[(c11 - c12) * strain[:3] + c12 * e.trace(), c44 * strain[3:]]
        mixing = cell.size * 4 * x @ self.mixing_error @ x
        energy = STIFFENING * frame.energy - mixing + at_rest.volume * stress @ strain / 2
        return Frame(cell, energy, STIFFENING * frame.stress + stress, STIFFENING * frame.forces)
