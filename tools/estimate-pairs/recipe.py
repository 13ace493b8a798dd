"""Gibbs energies of a pair Re-X from DFT, Miedema's model and tie lines of its diagram.

Each phase gets one number that is linear in temperature, A(T) = H + (A* - H) T / T*. For a
solution it is the regular-solution parameter L0, and for a compound the Gibbs energy of formation
per mole of atoms. H starts from DFT or Miedema's model, and A*, the value at T*, from the trend of
the assessed pairs. They are then adjusted to the tie lines.
"""

import csv
import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime, least_squares, minimize_scalar
from scipy.special import expit, logit

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DATABASE = ROOT / "db/refractory10.tdb"

R = 8.3145
J_PER_EV = 96485.33
T_STAR_K = 2500
SOLUTIONS = ("LIQUID", "BCC_A2", "HCP_A3")
# Atoms of Re and of X in a formula unit.
COMPOUNDS = {"Re25X21": (25, 21), "Re2X": (2, 1), "Re24X5": (24, 5)}

# Standard deviations that weigh the tie lines against the starting values.
SOLUTION_ENTHALPY_J = 25000
ASYMMETRY_J = 20000
COMPOUND_ENTROPY_J_PER_K = 2
DRIVING_FORCE_J = 500  # about 40 K
SOLID_FRACTION = 0.02


@dataclass(frozen=True)
class Line:
    """A(T) in J/mol, by its values at 0 K and at T*."""

    enthalpy: float
    hot: float

    @property
    def slope(self) -> float:
        return (self.hot - self.enthalpy) / T_STAR_K

    def at(self, T_K: float) -> float:
        return self.enthalpy + self.slope * T_K


@dataclass(frozen=True)
class Estimate:
    lines: dict[str, Line]
    asymmetry: dict[str, float]  # L1 of each solution in J/mol, with Re as the first element

    def mixing(self, phase: str, T_K: float, x_Re: float) -> np.ndarray:
        """What mixing adds to the chemical potentials of Re and X in a solution.

        mu_i - G_i = RT ln x_i + x_j^2 (L0 +- L1 (4 x_i - 1)), with + for Re and - for X.
        """
        x = np.array([x_Re, 1 - x_Re])
        L1 = np.array([1, -1]) * self.asymmetry[phase]
        return R * T_K * np.log(x) + (1 - x) ** 2 * (self.lines[phase].at(T_K) + L1 * (4 * x - 1))


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def partner(pair: str) -> str:
    [element] = set(pair.split("-")) - {"Re"}
    return element


@cache
def by_pair(path: str, column: str) -> dict[str, float]:
    return {f"{row['a']}-{row['b']}": float(row[column]) for row in rows_of(ROOT / path)}


def bcc_by_dft(pair: str) -> float:
    """L0 is four times the mixing enthalpy of the equimolar alloy."""
    meV = by_pair("tools/fit-potential/binary_mixing_enthalpy.csv", "dft_meV_per_atom")[pair]
    return 4e-3 * J_PER_EV * meV


def liquid_by_miedema(pair: str) -> float:
    return 4e3 * by_pair("db/pair_enthalpies.csv", "dH_kJ_mol")[pair]


def size_misfit(pair: str) -> float:
    radii = {row["element"]: row["radius_A"] for row in rows_of(ROOT / "db/elements.csv")}
    a, b = (float(radii[element]) for element in pair.split("-"))
    return 2 * (a - b) / (a + b)


def trend(pair: str, assessed: dict[str, list[float]]) -> tuple[np.ndarray, np.ndarray]:
    """L0(T*) of the SOLUTIONS and its covariance, by least squares on the other `assessed` pairs.

    With M the liquid's L0 by Miedema and d the misfit of the radii, the liquid has a M + b d^2.
    BCC has c d^2 more than the liquid, for its strain, and HCP has e d^2.
    """
    pairs = [pair, *(other for other in assessed if other != pair)]
    miedema = np.array([liquid_by_miedema(each) for each in pairs])
    strain = np.array([size_misfit(each) ** 2 for each in pairs])
    known = np.array([assessed[other] for other in pairs[1:]])

    def fitted(values: np.ndarray, *terms: np.ndarray) -> np.ndarray:
        x = np.column_stack(terms)
        return x @ np.linalg.lstsq(x[1:], values)[0]

    liquid = fitted(known[:, 0], miedema, strain)
    bcc = liquid + fitted(known[:, 1] - known[:, 0], strain)
    expected = np.column_stack([liquid, bcc, fitted(known[:, 2], strain)])
    misses = known - expected[1:]
    return expected[0], misses.T @ misses / len(misses)


def enthalpies(pair: str) -> dict[str, float]:
    """DFT gives FCC and not HCP; as both are close-packed, one stands for the other."""
    dft = {
        row["phase"]: J_PER_EV * float(row["eV"])
        for row in rows_of(HERE / "dft.csv")
        if row["pair"] == pair
    }
    solutions = (liquid_by_miedema(pair), bcc_by_dft(pair), dft.pop("FCC"))
    return dict(zip(SOLUTIONS, solutions, strict=True)) | dft


def ask(hteflow: Path, *arguments: object) -> list[dict]:
    printed = subprocess.check_output([hteflow, *map(str, arguments), "--json"], text=True)
    return [json.loads(line) for line in printed.splitlines()]


@cache
def pure_energies(hteflow: Path, element: str, T_K: float) -> dict[str, np.ndarray]:
    """G of Re and of `element` in each solution, and under "SER" in their forms at 298 K."""
    energies = {}
    for phase in SOLUTIONS:
        options = ("-T", T_K, "--phases", phase, "--tdb", DATABASE)
        found = ask(hteflow, "equilibrium", "Re", element, *options)
        energies[phase] = np.array([each["G_J_per_mol"] for each in found])
    lattice = "HCP_A3" if element in ("Hf", "Ti", "Zr") else "BCC_A2"
    return energies | {"SER": np.array([energies["HCP_A3"][0], energies[lattice][1]])}


def tie_line_misses(
    hteflow: Path, tie_line: dict[str, str], x_Re: float, model: Estimate
) -> list[float]:
    """How far the solid is from touching the tangent of the solution at `x_Re`, in deviations."""
    T_K, solid = float(tie_line["T_K"]), tie_line["solid"]
    pure = pure_energies(hteflow, partner(tie_line["pair"]), T_K)
    tangent = pure[tie_line["solution"]] + model.mixing(tie_line["solution"], T_K, x_Re)
    if solid in COMPOUNDS:
        x = np.array(COMPOUNDS[solid]) / sum(COMPOUNDS[solid])
        return [(model.lines[solid].at(T_K) + x @ (pure["SER"] - tangent)) / DRIVING_FORCE_J]

    def height(x: float) -> float:
        return np.array([x, 1 - x]) @ (pure[solid] + model.mixing(solid, T_K, x) - tangent)

    # HCP may touch on either side of the diagram, so a grid finds the side.
    grid = np.linspace(1e-9, 1 - 1e-9, 11)
    nearest = int(np.argmin([height(x) for x in grid]))
    bounds = grid[max(nearest - 1, 0)], grid[min(nearest + 1, len(grid) - 1)]
    lowest = minimize_scalar(height, bounds=bounds, options={"xatol": 1e-9})
    misses = [lowest.fun / DRIVING_FORCE_J]
    if tie_line["x_Re_solid"]:
        misses.append((lowest.x - float(tie_line["x_Re_solid"])) / SOLID_FRACTION)
    return misses


def estimate(
    hteflow: Path, pair: str, assessed: dict[str, list[float]], use_diagram: bool = True
) -> Estimate:
    """The most probable parameters. What `assessed` holds of `pair` itself is not used.

    Least squares weighs the misses of the tie lines against the shifts from the starting values,
    both in standard deviations.
    """
    cold = enthalpies(pair)
    expected, covariance = trend(pair, assessed)
    compounds = [phase for phase in cold if phase in COMPOUNDS]
    # The unknowns: L0(0), L0(T*) and L1 of the solutions, and A(T*) of the compounds, which start
    # with no entropy of formation.
    start = np.concatenate(
        [
            [cold[p] for p in SOLUTIONS],
            expected,
            np.zeros(len(SOLUTIONS)),
            [cold[p] for p in compounds],
        ]
    )
    spread = block_diag(
        np.eye(len(SOLUTIONS)) * SOLUTION_ENTHALPY_J,
        np.linalg.cholesky(covariance),
        np.eye(len(SOLUTIONS)) * ASYMMETRY_J,
        np.eye(len(compounds)) * COMPOUND_ENTROPY_J_PER_K * T_STAR_K,
    )
    tie_lines = [r for r in rows_of(HERE / "tie_lines.csv") if use_diagram and r["pair"] == pair]
    # The two tie lines of an invariant share one more unknown, which "~0.2" only starts off.
    loose = {row["T_K"]: float(row["x_Re"][1:]) for row in tie_lines if row["x_Re"][0] == "~"}

    def model_of(unknowns: np.ndarray) -> Estimate:
        values = start + spread @ unknowns[: len(start)]
        at_zero, hot, L1, formation = np.split(values, len(SOLUTIONS) * np.arange(1, 4))
        lines = dict(zip(SOLUTIONS, map(Line, at_zero, hot), strict=True))
        lines |= {p: Line(cold[p], value) for p, value in zip(compounds, formation, strict=True)}
        return Estimate(lines, dict(zip(SOLUTIONS, L1, strict=True)))

    def misses(unknowns: np.ndarray) -> list[float]:
        model = model_of(unknowns)
        fitted = dict(zip(loose, expit(unknowns[len(start) :]), strict=True))
        found = list(unknowns[: len(start)])
        for row in tie_lines:
            x_Re = fitted[row["T_K"]] if row["T_K"] in loose else float(row["x_Re"])
            found += tie_line_misses(hteflow, row, x_Re, model)
        return found

    def jacobian(unknowns: np.ndarray) -> np.ndarray:
        return approx_fprime(unknowns, misses, 1e-4)

    first = np.concatenate([np.zeros(len(start)), logit(list(loose.values()))])
    return model_of(least_squares(misses, first, jacobian, ftol=1e-6).x)
