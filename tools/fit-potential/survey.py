"""Brings the sources of elastic constants to one footing, that of the ideal lattice."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from cells import ELEMENTS, Cell, alloy_cell, primitive
from constants import (
    TO_ANISOTROPY,
    TO_INVARIANTS,
    TO_MODES,
    Consensus,
    Series,
    cell_bias,
    full_series,
    modes_of,
)
from data import Table
from evaluators import IONS, VOLUME, Evaluator
from teacher import Teacher

SHAPE = primitive(3, 4, 5)  # 60 atoms hold halves, thirds, quarters and fifths


class Sample(NamedTuple):
    """A random alloy, at the volume that it has with relaxed ions."""

    ideal: Cell
    relaxed: Cell

    @staticmethod
    def of(x: np.ndarray, potential: Evaluator, rng: np.random.Generator) -> "Sample":
        ideal = alloy_cell(x, SHAPE, rng, 300)
        relaxed = potential.relax(ideal, VOLUME, 0.003).cell
        return Sample(ideal._replace(vectors=relaxed.vectors), relaxed)

    def relaxation(self, potential: Evaluator) -> np.ndarray:
        """What B, C' and C44 gain when the ions may move."""
        free = modes_of(lambda cell: potential.relax(cell, IONS, 0.002).stress, self.relaxed)
        return free - modes_of(lambda cell: potential.relax(cell).stress, self.ideal)


def compositions(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The ten metals, three alloys of each pair, and then random alloys without end."""
    pure = np.eye(len(ELEMENTS))
    yield from pure
    for (a, b), share in itertools.product(itertools.combinations(pure, 2), (0.25, 0.5, 0.75)):
        yield share * a + (1 - share) * b
    while True:
        order = rng.choice([2, 2, 3, 3, 4, 5])
        shares = rng.dirichlet([1 if order == 2 else 2.5] * order)
        yield shares @ pure[rng.choice(len(pure), order, replace=False)]


def nequix_series(teacher: Teacher, cells: list[Cell]) -> list[Series]:
    modes = [modes_of(lambda cell: teacher.rescaled(cell).stress, cell) for cell in cells]
    return full_series("Nequix", np.array([cell.fractions for cell in cells]), np.array(modes))


def relaxations(table: Table, potential: Evaluator) -> np.ndarray:
    rng = np.random.default_rng(1)
    return np.array([Sample.of(x, potential, rng).relaxation(potential) for x in table.fractions])


def consensus_of(
    nequix: list[Series], emto: Table, bhandari: Table, relaxation: np.ndarray
) -> Consensus:
    """Of Bhandari's table only B and Voigt's G count, less what relaxation adds to them."""
    cubic = [*nequix, *full_series("EMTO", emto.fractions, emto.values @ TO_MODES)]
    x = bhandari.fractions
    anisotropy = (Consensus(cubic).truth(x) + relaxation) @ TO_ANISOTROPY
    bias = cell_bias(x, bhandari.prototypes, anisotropy)
    clamped = bhandari.values @ TO_MODES - relaxation
    invariants = [
        Series(f"Bhandari {name}", x, weights, clamped @ weights, bias)
        for name, weights in zip("BG", TO_INVARIANTS.T, strict=True)
    ]
    return Consensus([*cubic, *invariants])
