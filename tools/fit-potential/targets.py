"""What the potential is fitted to: Nequix corrected to DFT, and smoothed elastic constants."""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cells import A_DFT, C_DFT, ELEMENTS, VEC, Cell, alloy_cell, composition, primitive, read_csv
from evaluators import VOLUME, Evaluator, Frame
from scipy.optimize import minimize

TO_MODES = np.array([[1 / 3, 1 / 2, 0], [2 / 3, -1 / 2, 0], [0, 0, 1]])  # C11 C12 C44 to B C' C44
BINARIES = read_csv(Path(__file__).with_name("binary_mixing_enthalpy.csv"))


def pure_cell(x: np.ndarray) -> Cell:
    return alloy_cell(x, primitive(1, 1, 1), np.random.default_rng(0), swaps=0)


class Teacher:
    """Nequix with lengths rescaled to the DFT lattice constants, energies counted from the pure
    BCC metals, and its error on the binary mixing enthalpies taken off as a regular solution."""

    def __init__(self, weights: Path) -> None:
        self.nequix = Evaluator("nequix", weights)
        pure = [self.nequix.relax(pure_cell(x), VOLUME) for x in np.eye(len(ELEMENTS))]
        self.a = np.array([(2 * frame.cell.volume) ** (1 / 3) for frame in pure])
        self.energies = np.array([frame.energy for frame in pure])
        self.mixing_error = np.zeros((len(ELEMENTS), len(ELEMENTS)))
        for row in BINARIES:
            error = float(row["nequix_meV_per_atom"]) - float(row["dft_meV_per_atom"])
            self.mixing_error[ELEMENTS.index(row["a"]), ELEMENTS.index(row["b"])] = error / 1000

    def label(self, cell: Cell) -> Frame:
        x = cell.fractions
        scale = (x @ self.a) / (x @ A_DFT)
        frame = self.nequix.relax(cell._replace(vectors=cell.vectors * scale))
        zero = cell.size * (x @ self.energies + 4 * x @ self.mixing_error @ x)
        return Frame(cell, frame.energy - zero, frame.stress * scale**3, frame.forces * scale)


class Constants(NamedTuple):
    """DFT elastic constants of alloys."""

    formulas: np.ndarray
    values: np.ndarray  # C11, C12, C44 in GPa
    held_out: np.ndarray

    @staticmethod
    def declare(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--constants",
            type=Path,
            required=True,
            help="CSV of Bhandari et al. 2022: a formula first, and C11, C12, C44 last",
        )
        parser.add_argument(
            "--folds",
            type=Path,
            help="CSV with a row for each of those; where fold_system is 0, the row is held out",
        )

    @staticmethod
    def read(arguments: argparse.Namespace) -> "Constants":
        with open(arguments.constants, encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.reader(file) if row and row[-1].strip()[:1].isdigit()]
        held_out = [False] * len(rows)
        if arguments.folds:
            held_out = [row["fold_system"] == "0" for row in read_csv(arguments.folds)]
        if not rows or len(held_out) != len(rows):
            raise SystemExit(f"found {len(rows)} rows of constants and {len(held_out)} of folds")
        values = np.array([row[-3:] for row in rows], float)
        return Constants(np.array([row[0].strip() for row in rows]), values, np.array(held_out))


def kernels(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    linear = x @ y.T
    pair = 8 * (linear**2 - x**2 @ (y**2).T)
    filling = np.exp(-(np.subtract.outer(x @ VEC, y @ VEC) ** 2) / (2 * 0.5**2))
    return [linear, pair, filling, filling * linear]


def kernel_weights(parts: np.ndarray, y: np.ndarray, logs: np.ndarray) -> tuple[np.ndarray, ...]:
    """The logarithms of the parts' weights that make y likeliest, and the inverse covariance."""

    def inverse_at(logs: np.ndarray) -> np.ndarray:
        return np.linalg.inv(np.tensordot(np.exp(logs), parts, 1) + np.eye(len(y)))

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        inverse = inverse_at(logs)
        alpha = inverse @ y
        gradient = np.exp(logs) * np.tensordot(parts, inverse - np.outer(alpha, alpha), 2)
        return y @ alpha - np.linalg.slogdet(inverse)[1], gradient

    logs = minimize(loss, logs, jac=True, method="L-BFGS-B", bounds=[(-3, 12)] * len(logs)).x
    return logs, inverse_at(logs)


def smooth_model(constants: Constants) -> Callable[[np.ndarray], np.ndarray]:
    """B, C' and C44 of a composition: the rule of mixtures plus a Gaussian process that is zero at
    the pure metals. What depends on the type of cell, or is a straight-line offset of the data from
    the six stable BCC metals, is explained away and not predicted."""
    kept = ~constants.held_out
    x = np.array([composition(formula) for formula in constants.formulas[kept]])
    pure = np.eye(len(ELEMENTS))
    residuals = np.vstack([constants.values[kept] - x @ C_DFT, np.zeros((len(pure), 3))]) @ TO_MODES
    measured = np.r_[np.ones(len(x)), np.zeros(len(pure))]
    x = np.vstack([x, pure])
    ratios = np.sort(x, 1)
    same_cell = np.isclose(ratios[:, None], ratios).all(2)
    physical, both = kernels(x, x), np.outer(measured, measured)
    same = both * (same_cell - 1 / 6)  # the offsets of the six prototypes sum to zero
    stable = x[:, C_DFT[:, 0] > C_DFT[:, 1]]
    artefacts = [same, same * physical[0], same * physical[2], both * (stable @ stable.T)]
    weights = []
    for y in residuals.T:
        noise, logs = measured, np.full(9, np.log(100.0))
        for _ in range(3):  # each round gives the outliers more noise
            logs, inverse = kernel_weights(
                np.array([*physical, *artefacts, np.diag(noise)]), y, logs
            )
            alpha = inverse @ y
            noise = noise * np.maximum(1, alpha**2 / np.diag(inverse) / 4)
        weights.append(np.outer(np.exp(logs[: len(physical)]), alpha))

    def predict(new: np.ndarray) -> np.ndarray:
        alike = np.array(kernels(new[None], x))[:, 0]
        return new @ C_DFT @ TO_MODES + np.tensordot(np.array(weights), alike, 2)

    return predict
