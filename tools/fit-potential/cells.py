"""The ten metals, and BCC cells of their alloys."""

import csv
import functools
import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
ELEMENTS = ["Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr"]
GPA = 160.2176634  # per eV/A^3
PRIMITIVE = np.array([[-1, 1, 1], [1, -1, 1], [1, 1, -1]]) / 2

Shape = tuple[tuple[int, int, int], ...]  # a supercell matrix on the primitive vectors


def read_csv(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def element_column(name: str) -> np.ndarray:
    rows = {row["element"]: row for row in read_csv(ROOT / "db/elements.csv")}
    return np.array([float(rows[element][name]) for element in ELEMENTS])


A_DFT = element_column("bcc_a_dft_A")
C_DFT = np.column_stack([element_column(f"bcc_C{ij}_dft_GPa") for ij in (11, 12, 44)])
VEC = element_column("vec")
SIZE = (A_DFT - 3.23) / 0.25
PERIOD = np.array([0, 2, 1, 1, 2, 2, 0, 0, 2, 1]) - 1.0


class Cell(NamedTuple):
    species: np.ndarray  # places in ELEMENTS
    vectors: np.ndarray  # rows, in A
    positions: np.ndarray  # fractional

    @property
    def size(self) -> int:
        return len(self.species)

    @property
    def volume(self) -> float:
        return abs(np.linalg.det(self.vectors))

    @property
    def fractions(self) -> np.ndarray:
        return np.bincount(self.species, minlength=len(ELEMENTS)) / self.size

    def strained(self, strain: np.ndarray) -> "Cell":
        return self._replace(vectors=self.vectors @ (np.eye(3) + strain))

    def rms_from(self, ideal: "Cell") -> float:
        shift = (self.positions - ideal.positions) @ self.vectors
        return np.sqrt(((shift - shift.mean(0)) ** 2).sum(1).mean())


def composition(formula: str) -> np.ndarray:
    x = np.zeros(len(ELEMENTS))
    for name, amount in re.findall(r"([A-Z][a-z]?)([0-9.]*)", formula):
        x[ELEMENTS.index(name)] += float(amount or 1)
    return x / x.sum()


def cubic(p: int, q: int, r: int) -> Shape:
    return ((0, p, p), (q, 0, q), (r, r, 0))


def primitive(p: int, q: int, r: int) -> Shape:
    return ((p, 0, 0), (0, q, 0), (0, 0, r))


@functools.cache
def sites(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A supercell's vectors (a = 1), its fractional sites, and their bonds in four shells."""
    count = round(abs(np.linalg.det(shape)))
    grid = np.array(list(itertools.product(range(-8, 9), repeat=3)))
    numerators = np.rint(grid @ np.linalg.inv(shape) * count).astype(int) % count
    points = np.unique(numerators, axis=0)
    lookup = {tuple(point): n for n, point in enumerate(points)}
    shells = np.zeros((4, count, count))
    for shell, squared in enumerate((0.75, 1, 2, 2.75)):
        for offset in numerators[np.isclose(((grid @ PRIMITIVE) ** 2).sum(1), squared)]:
            others = [lookup[tuple(point)] for point in (points + offset) % count]
            shells[shell, np.arange(count), others] += 1
    return np.array(shape) @ PRIMITIVE, points / count, shells


def alloy_cell(x: np.ndarray, shape: Shape, rng: np.random.Generator, swaps: int = 400) -> Cell:
    """An ideal cell by Vegard's law. Greedy swaps bring its bonds towards a random alloy's.

    The fit wants thousands of different, roughly random cells, not the one best of `hteflow sqs`.
    """
    vectors, positions, shells = sites(shape)
    count = len(positions)
    species = rng.permutation(np.searchsorted(np.cumsum(x), (np.arange(count) + 0.5) / count))
    x = np.bincount(species, minlength=len(ELEMENTS)) / count
    neighbours = shells[:, 0].sum(1)[:, None, None]
    target = count * neighbours * np.outer(x, x)
    weights = 1 / neighbours**2 / np.arange(1, 5)[:, None, None]

    def error() -> float:
        one_hot = np.eye(len(ELEMENTS))[species]
        return (weights * (one_hot.T @ shells @ one_hot - target) ** 2).sum()

    best = error()
    for i, j in rng.integers(count, size=(swaps, 2)):
        if species[i] != species[j]:
            species[[i, j]] = species[[j, i]]
            if (trial := error()) <= best:
                best = trial
            else:
                species[[i, j]] = species[[j, i]]
    return Cell(species, vectors * (x @ A_DFT), positions)


def pure_cell(x: np.ndarray) -> Cell:
    return alloy_cell(x, primitive(1, 1, 1), np.random.default_rng(0), swaps=0)


def disturbed(
    cell: Cell, rng: np.random.Generator, rattle: float, shear: float, stretch: float
) -> Cell:
    strain = rng.normal(0, shear, (3, 3))
    strain = (strain + strain.T) / 2
    shift = rng.normal(0, rattle, cell.positions.shape) @ np.linalg.inv(cell.vectors)
    moved = cell._replace(positions=cell.positions + shift)
    return moved.strained(strain + (stretch - strain.trace() / 3) * np.eye(3))
