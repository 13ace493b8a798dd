#!/usr/bin/env python3
"""Fits the built-in potential by ridge regression. docs/potentials.md describes the method."""

import argparse
import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from cells import (
    A_DFT,
    C_DFT,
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
)
from evaluators import (
    COLUMNS,
    DESCRIPTORS,
    GATES,
    IONS,
    KNOTS,
    PAIR_COLUMNS,
    PAIRS,
    PERIOD,
    SIZE,
    VOLUME,
    Evaluator,
    Frame,
    fitted,
)
from scipy.linalg import cho_factor, cho_solve
from targets import BINARIES, TO_MODES, Constants, Teacher, pure_cell, smooth_model

# A row is divided by its tolerance.
ENERGY, FORCE, STRESS = 0.004, 0.12, 0.8 / GPA  # teacher: eV/atom, eV/A, eV/A^3
PURE_ENERGY, PURE_STRESS, PURE_ELASTIC = 0.0002, 0.02 / GPA, 0.3  # DFT: eV/atom, eV/A^3, GPa
MIXING, ALLOY_ELASTIC = 0.003, 4.5  # DFT: eV/atom, GPa
RIDGE = 1e-5
FORCE_ATOMS = 8
CELLS_BY_ORDER = (16, 24, 8, 2, 2)  # for each system of one to five elements, in each batch
ELASTIC_ALLOYS = 700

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


def training_cell(
    system: tuple[int, ...], last: Evaluator | None, rng: np.random.Generator
) -> Cell:
    """Before any fit, a rattled lattice; later, a cell near a minimum of the last fit."""
    x = np.zeros(len(ELEMENTS))
    x[list(system)] = rng.dirichlet([1.2 if len(system) == 2 else 3] * len(system))
    cell = alloy_cell(x, SHAPES[rng.integers(3 if len(system) == 4 else 0, len(SHAPES))], rng, 0)
    harsh = rng.random() < 0.15
    if last is None and harsh:
        cell = disturbed(cell, rng, rng.uniform(0.05, 0.25), 0.05, rng.uniform(-0.1, 0.08))
    elif last is None:
        cell = disturbed(cell, rng, rng.uniform(0.01, 0.14), 0.02, rng.normal(0, 0.015))
    else:
        cell = disturbed(cell, rng, 0.25 if harsh else 0.02, 0.03 if harsh else 0, 0)
        with contextlib.suppress(ArithmeticError):  # then the start teaches what went wrong
            cell = last.relax(cell, VOLUME, 0.01).cell
        cell = disturbed(cell, rng, rng.uniform(0, 0.05), 0.01, rng.normal(0, 0.006))
    order = rng.permutation(cell.size)
    return cell._replace(species=cell.species[order], positions=cell.positions[order])


def teacher_rows(basis: Evaluator, frame: Frame) -> np.ndarray:
    rows = basis.rows(frame.cell, FORCE_ATOMS)
    rows[:, -1] += np.r_[frame.energy, frame.stress, frame.forces[:FORCE_ATOMS].ravel()]
    tolerance = np.r_[ENERGY * frame.cell.size, [STRESS] * 6, [FORCE] * 3 * FORCE_ATOMS]
    harshness = 1 + (frame.forces**2).mean() / 0.7**2 + (frame.stress**2).mean() * (GPA / 8) ** 2
    return rows / tolerance[:, None] / np.sqrt(harshness)


def add_batch(
    gram: np.ndarray, basis: Evaluator, teacher: Teacher, last: Evaluator | None, seed: int
) -> None:
    """Adds the outer products of one batch's rows, the target being the last column."""
    systems = sorted(
        system
        for order in range(1, len(CELLS_BY_ORDER) + 1)
        for system in itertools.combinations(range(len(ELEMENTS)), order)
    )
    # Systems that share four elements share most columns, and make one larger product.
    for _, group in itertools.groupby(systems, lambda system: system[:4]):
        blocks = []
        for system in group:
            rng = np.random.default_rng([seed, *system])
            for _ in range(CELLS_BY_ORDER[len(system) - 1]):
                blocks.append(teacher_rows(basis, teacher.label(training_cell(system, last, rng))))
        rows = np.vstack(blocks)
        used = np.flatnonzero(rows.any(0))
        rows = rows[:, used]
        for column, products in zip(used, rows.T @ rows, strict=True):
            gram[column, used] += products


def with_target(rows: np.ndarray, target: np.ndarray | float, tolerance: float) -> np.ndarray:
    rows = rows.copy()
    rows[:, -1] += target
    return rows / tolerance


def elastic_rows(potential: Evaluator, cell: Cell, step: float = 0.01) -> np.ndarray | None:
    """B, C' and C44 as curvatures of the energy along the paths on which the ions relax."""
    shear = np.array([[0, 0, 0], [0, 0, 0.5], [0, 0.5, 0]])
    rows, centre = [], potential.rows(cell)
    for mode, factor in ((np.eye(3), 9), (np.diag([1.0, -1, 0]), 4), (shear, 1)):
        plus = potential.relax(cell.strained(step * mode), IONS, 0.002).cell
        mirrored = cell._replace(positions=2 * cell.positions - plus.positions)
        minus = potential.relax(mirrored.strained(-step * mode), IONS, 0.002).cell
        if np.abs((minus.positions - mirrored.positions) @ cell.vectors).max() > 0.05:
            return None  # the ions jumped to another minimum
        curvature = potential.rows(plus) + potential.rows(minus) - 2 * centre
        rows.append(curvature / (factor * step**2))
    return np.vstack(rows) * GPA / cell.volume


def pure_rows(basis: Evaluator) -> Iterator[np.ndarray]:
    for x, constants in zip(np.eye(len(ELEMENTS)), C_DFT, strict=True):
        rows, modes = basis.rows(pure_cell(x), 0), elastic_rows(basis, pure_cell(x))
        assert modes is not None
        yield with_target(rows[:1], 0, PURE_ENERGY)
        yield with_target(rows[1:2], 0, PURE_STRESS)
        yield with_target(modes, constants @ TO_MODES, PURE_ELASTIC)


def mixing_rows(potential: Evaluator, seed: int) -> Iterator[np.ndarray]:
    for n, row in enumerate(BINARIES):
        x = composition(row["a"] + row["b"])
        ideal = alloy_cell(x, SHAPES[7], np.random.default_rng([seed, n]), 1000)
        rows = potential.rows(potential.relax(ideal, VOLUME).cell) / ideal.size
        yield with_target(rows, float(row["dft_meV_per_atom"]) / 1000, MIXING)


def random_alloys(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Compositions with a small size mismatch and a moderate count of electrons."""
    while True:
        order = rng.choice([2, 2, 3, 3, 4, 5])
        x = np.zeros(len(ELEMENTS))
        shares = rng.dirichlet([1 if order == 2 else 2.5] * order)
        x[rng.choice(len(ELEMENTS), order, replace=False)] = shares
        if x @ (A_DFT / (x @ A_DFT) - 1) ** 2 < 0.06**2 and x @ VEC < 6.5:
            yield x


def alloy_rows(
    potential: Evaluator, targets: Callable[[np.ndarray], np.ndarray], seed: int
) -> Iterator[np.ndarray]:
    alloys = itertools.islice(random_alloys(np.random.default_rng(seed)), ELASTIC_ALLOYS)
    for n, x in enumerate(alloys):
        ideal = alloy_cell(x, cubic(3, 3, 3), np.random.default_rng([seed, n]))
        target = targets(ideal.fractions)
        with contextlib.suppress(ArithmeticError):  # an early fit may let a cell collapse
            cell = potential.relax(ideal, VOLUME, 0.002).cell
            if cell.rms_from(ideal) < 0.25 and target[1] > 5:
                if (modes := elastic_rows(potential, cell)) is not None:
                    yield with_target(modes, target, ALLOY_ELASTIC)


def prior(gram: np.ndarray) -> np.ndarray:
    """Pulls similar elements and pairs towards each other, and splines towards smooth."""
    count = len(ELEMENTS)
    traits = np.column_stack([(VEC - 5) / 1.5, SIZE / 1.5, PERIOD / 2.5])
    alike = np.exp(-((traits[:, None] - traits) ** 2).sum(2) / 2) + 1 + 0.03 * np.eye(count)
    a, b = np.array(PAIRS).T
    pairs = alike[a][:, a] * alike[b][:, b] + alike[a][:, b] * alike[b][:, a]
    curvature = np.diff(np.eye(KNOTS + 2), 2, axis=0)[:, :KNOTS]
    scale = np.diag(gram)[PAIR_COLUMNS:-1].reshape(-1, DESCRIPTORS)[:count].mean(0)
    blocks = np.eye(count + len(GATES))
    blocks[:count, :count] = np.linalg.inv(alike)
    matrix = np.zeros((COLUMNS, COLUMNS))
    matrix[:PAIR_COLUMNS, :PAIR_COLUMNS] = np.kron(
        np.linalg.inv(pairs + 0.03 * np.eye(len(PAIRS))), 300 * curvature.T @ curvature
    )
    matrix[PAIR_COLUMNS:, PAIR_COLUMNS:] = np.kron(blocks, np.diag(RIDGE * scale))
    return matrix


def solve(gram: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = gram + rows.T @ rows
    factor = cho_factor(total[:-1, :-1] + prior(gram), overwrite_a=True, check_finite=False)
    return cho_solve(factor, total[:-1, -1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, required=True, help="nequix-oam-1-pft.nqx")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    Constants.declare(parser)
    arguments = parser.parse_args()
    if not arguments.output.resolve().parent.is_dir():
        parser.error(f"{arguments.output}: no such folder")
    teacher = Teacher(arguments.weights)
    targets = smooth_model(Constants.read(arguments))
    with tempfile.TemporaryDirectory() as scratch:
        basis = fitted(np.zeros(COLUMNS), Path(scratch, "empty.pot"))
        pure = list(pure_rows(basis))
        gram = np.zeros((COLUMNS + 1, COLUMNS + 1))
        last: Evaluator | None = None
        facts: list[np.ndarray] = []
        for step in range(5):
            if step < 3:
                add_batch(gram, basis, teacher, last, step)
            if last:  # the last two batches count, at half weight each
                batch = np.vstack([*mixing_rows(last, step), *alloy_rows(last, targets, step)])
                facts = [*facts[-1:], batch / np.sqrt(2)]
            path = arguments.output if step == 4 else Path(scratch, f"{step}.pot")
            last = fitted(solve(gram, np.vstack([*pure, *facts])), path)
            print(f"round {step + 1} of 5 is done", flush=True)


if __name__ == "__main__":
    main()
