"""The product's two potentials, through serve_potential.cpp, and the parameter file."""

import itertools
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cells import A_DFT, ELEMENTS, PERIOD, ROOT, SIZE, VEC, Cell

BINARY = Path(os.environ.get("HTEFLOW_BUILD", ROOT / "build")) / "hteflow"
SERVER = BINARY.with_name("serve_potential")

PAIRS = list(itertools.combinations_with_replacement(range(len(ELEMENTS)), 2))
GATES = ["nu", "nu^2", "nu^3", "v*nu", "t", "t*nu"]
KNOTS, DESCRIPTORS = 14, 403
PAIR_COLUMNS = len(PAIRS) * KNOTS
COLUMNS = PAIR_COLUMNS + (len(ELEMENTS) + len(GATES)) * DESCRIPTORS

NOTHING, IONS, VOLUME = range(3)  # what a relaxation may move


class Frame(NamedTuple):
    cell: Cell
    energy: float
    stress: np.ndarray  # Voigt, eV/A^3
    forces: np.ndarray


class Evaluator:
    """One running `serve_potential`. It ends when this object goes and its input closes."""

    def __init__(self, kind: str, file: Path) -> None:
        if not SERVER.exists():
            raise SystemExit(f"{SERVER} is missing; build with -DHTEFLOW_TESTS=ON")
        command = [str(SERVER), kind, str(file)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __del__(self) -> None:
        if hasattr(self, "process"):
            self.process.communicate()

    def ask(self, cell: Cell, **fields: float) -> np.ndarray:
        assert self.process.stdin and self.process.stdout
        request = {
            "cell": cell.vectors.tolist(),
            "symbols": [ELEMENTS[n] for n in cell.species],
            "positions": (cell.positions @ cell.vectors).tolist(),
            **fields,
        }
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        count = self.process.stdout.read(8)
        if not count:
            raise SystemExit("serve_potential has stopped")
        numbers = np.frombuffer(self.process.stdout.read(8 * int(np.frombuffer(count)[0])))
        if not numbers.size:
            raise ArithmeticError("the cell collapsed or did not converge")
        return numbers

    def relax(self, cell: Cell, free: int = NOTHING, force: float = 0.005) -> Frame:
        numbers = self.ask(cell, free=free, force=force)
        vectors = numbers[7:16].reshape(3, 3)
        positions, forces = numbers[16:].reshape(2, -1, 3)
        relaxed = Cell(cell.species, vectors, positions @ np.linalg.inv(vectors))
        return Frame(relaxed, float(numbers[0]), numbers[1:7], forces)

    def rows(self, cell: Cell, force_atoms: int = -1) -> np.ndarray:
        """Derivatives by the coefficients: of the energy and, unless `force_atoms` is negative, of
        the stress and of so many atoms' forces. The last column is minus the fixed part, so that
        adding a target to it gives the right-hand side."""
        rows = self.ask(cell, force_atoms=force_atoms).reshape(-1, COLUMNS + 1).copy()
        rows[:, -1] *= -1
        return rows


def fitted(coefficients: np.ndarray, path: Path) -> Evaluator:
    """Writes a parameter file and serves it."""

    def line(label: str, values: np.ndarray) -> str:
        return label + "".join(f" {value:.7g}" for value in values)

    one = np.ones(len(ELEMENTS))
    v: np.ndarray = VEC - 5
    channels = [(1, one), (1, v), (2, one), (4, one), (7, one), (2, v), (5, v), (1, SIZE)]
    channels += [(3, SIZE), (2, PERIOD), (3, v * v - v / 2 - 0.8), (5, PERIOD)]
    elements = np.column_stack([np.round(A_DFT * 3**0.5 / 4, 4), v])
    pairs = [f"pair {ELEMENTS[a]} {ELEMENTS[b]}" for a, b in PAIRS]
    blocks = [f"site {name}" for name in ELEMENTS] + [f"gate {name}" for name in GATES]
    lines = [
        "# Interatomic potential for BCC alloys of ten refractory metals. Angstrom, eV. Not DFT.",
        "format refractory10 1",
        *map(line, (f"element {name}" for name in ELEMENTS), elements),
        *(line(f"channel {n}", np.round(0.1 * w / 0.75 ** (n - 1), 4)) for n, w in channels),
        *map(line, pairs, coefficients[:PAIR_COLUMNS].reshape(-1, KNOTS)),
        *map(line, blocks, coefficients[PAIR_COLUMNS:].reshape(-1, DESCRIPTORS)),
    ]
    path.write_text("\n".join(lines) + "\n")
    return Evaluator("refractory10", path)
