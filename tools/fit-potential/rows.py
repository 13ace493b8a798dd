"""The rows of the fit. Each is divided by its tolerance."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from cells import (
    A_DFT,
    ELEMENTS,
    GPA,
    VEC,
    Cell,
    Shape,
    alloy_cell,
    composition,
    cubic,
    disturbed,
    primitive,
    pure_cell,
)
from constants import Consensus, mixture, modes_of
from data import BINARIES
from evaluators import VOLUME, Evaluator, Frame
from teacher import Teacher


class Tolerance(NamedTuple):
    energy: float  # eV/atom
    stress: float  # GPa
    force: float  # eV/A


TEACHER = Tolerance(0.004, 0.8, 0.07)
DFT = Tolerance(0.0015, 0.3, 0.045)
PURE_ENERGY, PURE_STRESS, PURE_ELASTIC = 0.0002, 0.007 / GPA, 0.1  # eV/atom, eV/A^3, GPa
MIXING, ALLOY_ELASTIC = 0.003, 3.0  # eV/atom, GPa

FORCE_ATOMS = 8  # of a teacher's cell; a DFT frame gives half its atoms
FRAMES_BY_SYSTEM = 160  # at most, from each file

SHAPES: list[Shape] = [
    primitive(2, 2, 2),
    ((1, 1, 0), (1, -1, 0), (-2, -2, -4)),
    cubic(2, 2, 2),
    ((0, 1, -1), (1, -2, -1), (-4, -2, -2)),
    primitive(2, 3, 3),
    primitive(2, 3, 4),
    primitive(3, 3, 3),
    ((2, 0, 0), (2, 4, 0), (2, 4, 4)),
    cubic(3, 3, 2),
]


def with_target(rows: np.ndarray, target: np.ndarray | float, tolerance: float) -> np.ndarray:
    rows = rows.copy()
    rows[:, -1] += target
    return rows / tolerance


def frame_rows(
    basis: Evaluator, frame: Frame, atoms: int, tolerance: Tolerance, rng: np.random.Generator
) -> np.ndarray:
    """The energy, the stress, and the forces on so many random atoms."""
    cell, order = frame.cell, rng.permutation(frame.cell.size)
    rows = basis.rows(Cell(cell.species[order], cell.vectors, cell.positions[order]), atoms)
    rows[:, -1] += np.r_[frame.energy, frame.stress, frame.forces[order[:atoms]].ravel()]
    each = [tolerance.energy * cell.size, tolerance.stress / GPA, tolerance.force]
    rows /= np.repeat(each, [1, 6, 3 * atoms])[:, None]
    return rows


def gentleness(frame: Frame) -> float:
    """A weight that is 1 near equilibrium, and falls with the forces and the stress."""
    harshness = (frame.forces**2).mean() / 0.7**2 + (frame.stress**2).mean() * (GPA / 8) ** 2
    return (1 + harshness) ** -0.5


def force_gain(frame: Frame) -> float:
    """Nequix is soft only at small displacements, and least squares softens small forces and
    stiffens large ones. This factor on the teacher's forces, set on DFT frames, evens that out."""
    return 0.85 + 0.19 / (1 + ((frame.forces**2).mean() / 1.6**2) ** 2)


def training_cell(
    system: tuple[int, ...], last: Evaluator, rng: np.random.Generator
) -> tuple[Cell, Cell]:
    """A rattled lattice or a cell near a minimum of the last fit, and that cell at rest."""
    x = np.zeros(len(ELEMENTS))
    x[list(system)] = rng.dirichlet([1.2 if len(system) == 2 else 3] * len(system))
    ideal = alloy_cell(x, SHAPES[rng.integers(3 if len(system) == 4 else 0, len(SHAPES))], rng, 0)
    harsh, near_minimum = rng.random() < 0.15, rng.random() < 2 / 3
    at_rest = disturbed(ideal, rng, 0.25 if harsh and near_minimum else 0.02, 0, 0)
    with contextlib.suppress(ArithmeticError):  # then the start teaches what went wrong
        at_rest = last.relax(at_rest, VOLUME, 0.01).cell
    lattice = ideal._replace(vectors=at_rest.vectors)
    if near_minimum:
        shear = 0.03 if harsh else 0.01
        cell = disturbed(at_rest, rng, rng.uniform(0, 0.05), shear, rng.normal(0, 0.006))
    elif harsh:
        cell = disturbed(lattice, rng, rng.uniform(0.05, 0.25), 0.05, rng.uniform(-0.1, 0.08))
    else:
        cell = disturbed(lattice, rng, rng.uniform(0.01, 0.14), 0.02, rng.normal(0, 0.015))
    return cell, at_rest


def teacher_rows(
    last: Evaluator, teacher: Teacher, consensus: Consensus, cells: tuple[int, ...], seed: int
) -> Iterator[np.ndarray]:
    """So many cells of each system of one element, of two, and so on. Systems that share four
    elements share most columns, and come as one block."""
    systems = sorted(
        system
        for order in range(1, len(cells) + 1)
        for system in itertools.combinations(range(len(ELEMENTS)), order)
    )
    for _, group in itertools.groupby(systems, lambda system: system[:4]):
        blocks = []
        for system in group:
            rng = np.random.default_rng([seed, *system])
            for _ in range(cells[len(system) - 1]):
                frame = teacher.label(*training_cell(system, last, rng), consensus)
                wanted = frame._replace(forces=force_gain(frame) * frame.forces)
                rows = frame_rows(last, wanted, FORCE_ATOMS, TEACHER, rng)
                blocks.append(gentleness(frame) * rows)
        yield np.vstack(blocks)


def dft_rows(basis: Evaluator, frames: list[Frame]) -> np.ndarray:
    """Of one system in one file. Energies count only against others of the same composition, as
    the zero of energy changes with the k-points."""
    rng = np.random.default_rng(0)
    by_composition: dict[bytes, list[tuple[float, np.ndarray]]] = {}
    for n in rng.permutation(len(frames))[:FRAMES_BY_SYSTEM]:
        frame = frames[n]
        atoms = frame.cell.size // 2 if frame.cell.size > 2 else 0
        rows = frame_rows(basis, frame, atoms, DFT, rng)
        by_composition.setdefault(frame.cell.fractions.tobytes(), []).append(
            (gentleness(frame), rows)
        )
    blocks = []
    for group in by_composition.values():
        mean = np.average([rows[0] for _, rows in group], 0, [weight**2 for weight, _ in group])
        for weight, rows in group:
            rows[0] -= mean
            blocks.append(weight * rows)
    return np.vstack(blocks)


def elastic_rows(basis: Evaluator, cell: Cell) -> np.ndarray:
    """B, C' and C44 with the ions held on the lattice."""
    return modes_of(lambda strained: basis.rows(strained, 0)[1:], cell)


def pure_rows(basis: Evaluator) -> Iterator[np.ndarray]:
    for x in np.eye(len(ELEMENTS)):
        rows = basis.rows(pure_cell(x), 0)
        yield with_target(rows[:1], 0, PURE_ENERGY)
        yield with_target(rows[1:2], 0, PURE_STRESS)
        yield with_target(elastic_rows(basis, pure_cell(x)), mixture(x), PURE_ELASTIC)


def mixing_rows(potential: Evaluator, seed: int) -> Iterator[np.ndarray]:
    for n, row in enumerate(BINARIES):
        x = composition(row["a"] + row["b"])
        ideal = alloy_cell(x, SHAPES[7], np.random.default_rng([seed, n]), 1000)
        rows = potential.rows(potential.relax(ideal, VOLUME).cell) / ideal.size
        yield with_target(rows, float(row["dft_meV_per_atom"]) / 1000, MIXING)


def alloy_rows(basis: Evaluator, cells: list[Cell], consensus: Consensus) -> Iterator[np.ndarray]:
    """Looser beyond the size mismatch and the count of electrons that the DFT tables reach."""
    for cell in cells:
        x = cell.fractions
        covered = x @ (A_DFT / (x @ A_DFT) - 1) ** 2 < 0.06**2 and x @ VEC < 6.4
        tolerance = ALLOY_ELASTIC * (1 if covered else 3)
        yield with_target(elastic_rows(basis, cell), consensus.truth(x[None])[0], tolerance)
