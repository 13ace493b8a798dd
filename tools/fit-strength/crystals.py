#!/usr/bin/env python3
"""Volume and elastic constants as cubic polynomials in composition.

Run as a program, it prints the alloys whose cells the shipped polynomials are fitted to.
"""

import itertools
import json
import random
import re
from pathlib import Path

import numpy as np

ELEMENTS = "Cr Hf Mo Nb Re Ta Ti V W Zr".split()
COLUMNS = ["volume_A3_per_atom", "C11_GPa", "C12_GPa", "C44_GPa"]
# The fractions add up to 1, so the 220 products of three also span all lower degrees.
TERMS = np.array(list(itertools.combinations_with_replacement(range(len(ELEMENTS)), 3)))
# Ratios that fit 64 atoms, and the number of alloys of each.
SAMPLE = {
    (1, 1): 45,
    (3, 1): 90,
    (7, 1): 90,
    (6, 5, 5): 120,
    (2, 1, 1): 150,
    (6, 1, 1): 150,
    (1, 1, 1, 1): 150,
    (4, 2, 1, 1): 200,
    (4, 3, 3, 3, 3): 200,
    (4, 1, 1, 1, 1): 100,
    (3, 3, 3, 3, 2, 2): 100,
}


class BadInput(Exception):
    """The message names the file, the line and the cause."""


def fractions(formula: str) -> np.ndarray:
    part = r"([A-Z][a-z]?)(\d+\.?\d*|\.\d+)?\s*"
    if not re.fullmatch(f"(?:{part})+", formula):
        raise ValueError(f"cannot read the formula '{formula}'; write it as in Mo2NbTi0.5")
    amounts = np.zeros(len(ELEMENTS))
    for symbol, amount in re.findall(part, formula):
        if symbol not in ELEMENTS:
            raise ValueError(f"{formula} holds {symbol}; the model knows {' '.join(ELEMENTS)}")
        amounts[ELEMENTS.index(symbol)] += float(amount or 1)
    if not amounts.any():
        raise ValueError(f"the formula '{formula}' holds no element")
    return amounts / amounts.sum()


def products(c: np.ndarray) -> np.ndarray:
    return c[:, TERMS].prod(axis=2)


def misfits(c: np.ndarray, volume: np.ndarray) -> np.ndarray:
    """dV_n = dV/dc_n - sum of c_m dV/dc_m, from the volume's coefficients."""
    slopes = sum(
        (c[:, np.delete(TERMS, k, axis=1)].prod(axis=2) * volume) @ np.eye(c.shape[1])[TERMS[:, k]]
        for k in range(3)
    )
    return slopes - (c * slopes).sum(axis=1, keepdims=True)


def fit_cells(path: Path) -> list[list]:
    """A table of polynomials, from the JSON lines of `hteflow elastic` or `hteflow export`."""
    alloys, values, weights = [], [], []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            row = json.loads(line)
            alloys.append(fractions(row["formula"]))
            values.append([float(row[column]) for column in COLUMNS])
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(f"{path}:{number}: not a row with elastic constants: {error}") from None
        # A pure metal has no disorder to blur it; a flagged cell may have left the lattice.
        weights.append(3 if alloys[-1].max() == 1 else 0.3 if row.get("flags") else 1)
    w = np.array(weights)[:, None]
    design = products(np.reshape(alloys, (-1, len(ELEMENTS)))) * w
    if len(design) < len(TERMS) or np.linalg.matrix_rank(design) < len(TERMS):
        raise BadInput(f"{path}: its {len(design)} alloys do not fix all {len(TERMS)} terms")
    solution = np.linalg.lstsq(design, np.array(values) * w, rcond=None)[0]
    return [
        [" ".join(ELEMENTS[n] for n in term), round(row[0], 4), *row[1:].round(2).tolist()]
        for term, row in zip(TERMS, solution, strict=True)
    ]


def sample() -> list[str]:
    chance = random.Random(1)
    chosen = list(ELEMENTS)
    for ratio, count in SAMPLE.items():
        formulas = {
            "".join(f"{e}{amount}" for e, amount in sorted(zip(order, ratio, strict=True)))
            for order in itertools.permutations(ELEMENTS, len(ratio))
        }
        chosen += chance.sample(sorted(formulas), count)
    return chosen


if __name__ == "__main__":
    print(*sample())
