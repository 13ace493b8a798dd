"""B, C' and C44 of any alloy on the ideal lattice, from sources that are each wrong in their way.

    truth(x) = rule of mixtures + a smooth function that all but vanishes at the pure metals
    a source's value = truth(x) + that source's bias(x) + noise

Both are linear in a few families of features. Each family has a Gaussian prior, whose variance
maximises the evidence. So what the sources share is taken as true, and the rest as bias.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from cells import C_DFT, ELEMENTS, GPA, PERIOD, SIZE, VEC, Cell, composition
from data import BINARIES

TO_MODES = np.array([[1 / 3, 1 / 2, 0], [2 / 3, -1 / 2, 0], [0, 0, 1]])  # C11 C12 C44 to B C' C44
TO_INVARIANTS = np.array([[1, 0], [0, 0.4], [0, 0.6]])  # B C' C44 to B and Voigt's G
TO_ANISOTROPY = np.array([0, 1, -1])  # B C' C44 to C' - C44
STRAIN = np.array([[0.01, 0, 0], [0, 0, 0.005], [0, 0.005, 0]])
TRAITS = (SIZE, VEC, PERIOD)
PURE_VARIANCE = 3.0**2  # GPa^2: how far a dilute alloy may lie from its pure metal
LEAST_NOISE = 2.0**2

Families = dict[str, np.ndarray]  # for each name, a row of features for each alloy


def modes_of(stress: Callable[[Cell], np.ndarray], cell: Cell) -> np.ndarray:
    """B, C' and C44 in GPa. `stress` gives six stresses, or six rows of their derivatives."""
    slope = (stress(cell.strained(STRAIN)) - stress(cell.strained(-STRAIN))) * GPA / 0.02
    return TO_MODES.T @ np.array([slope[0], (slope[1] + slope[2]) / 2, slope[3]])


def mixture(x: np.ndarray) -> np.ndarray:
    return x @ C_DFT @ TO_MODES


def bumps(x: np.ndarray, width: float) -> np.ndarray:
    """Gaussians in the number of valence electrons."""
    return np.exp(-((np.subtract.outer(x @ VEC, np.arange(4, 7.01, 0.7 * width)) / width) ** 2))


def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[:, :, None] * b[:, None]).reshape(len(a), -1)


def curved_features(x: np.ndarray) -> Families:
    members = np.array([np.flatnonzero(composition(row["a"] + row["b"])) for row in BINARIES])
    pairs = 4 * x[:, members].prod(2)
    enthalpy = pairs @ [float(row["dft_meV_per_atom"]) / 200 for row in BINARIES]
    traits = [(t, t) for t in TRAITS] + list(itertools.combinations(TRAITS, 2))
    spread = np.column_stack([enthalpy, *(x @ (a * b) - (x @ a) * (x @ b) for a, b in traits)])
    return {
        "filling": bumps(x, 0.5),
        "filling by size and period": products(bumps(x, 0.7), np.c_[x @ SIZE, x @ PERIOD]),
        "spread": spread,
        "filling by spread": products(bumps(x, 1), spread[:, :3]),
        "pairs": pairs,
    }


AT_PURE_METALS = curved_features(np.eye(len(ELEMENTS)))


def features(x: np.ndarray) -> Families:
    """All but the first family are zero at the pure metals."""
    curved = {name: f - x @ AT_PURE_METALS[name] for name, f in curved_features(x).items()}
    return {"elements": x, **curved}


def smooth_bias(x: np.ndarray) -> Families:
    return {"offset": np.ones((len(x), 1)), **features(x)}


def cell_bias(x: np.ndarray, prototypes: np.ndarray, anisotropy: np.ndarray) -> Families:
    """The bias of a table with one cell for each prototype. A cell has its own k-points, and its
    own axes, through which a share of C' - C44 leaks into what should be invariant."""
    cell = (prototypes[:, None] == np.unique(prototypes)).astype(float)
    return {
        "offset": np.ones((len(x), 1)),
        "elements": x,
        "cell": cell,
        "cell by filling": products(cell, bumps(x, 0.5)),
        "cell by anisotropy": cell * anisotropy[:, None] / 30,
    }


class Series(NamedTuple):
    """One quantity from one source."""

    name: str
    x: np.ndarray
    weights: np.ndarray  # of B, C' and C44 in the quantity
    values: np.ndarray
    bias: Families


def full_series(source: str, x: np.ndarray, modes: np.ndarray) -> list[Series]:
    return [
        Series(f"{source} {m}", x, weights, modes[:, m], smooth_bias(x))
        for m, weights in enumerate(np.eye(3))
    ]


def evidence_fit(
    blocks: list[np.ndarray], y: np.ndarray, series: np.ndarray, fixed: np.ndarray
) -> list[np.ndarray]:
    """The weights of each block of columns, by MacKay's iteration for the blocks' prior variances.
    The blocks marked `fixed` keep PURE_VARIANCE. Each series has its own noise, and a row that
    misses by over twice that counts for less."""
    design, sizes = np.hstack(blocks), [block.shape[1] for block in blocks]
    block: np.ndarray = np.repeat(np.arange(len(blocks)), sizes)
    variance, noise = np.where(fixed, PURE_VARIANCE, 50), np.full(len(y), 30.0)
    trust = np.ones(len(y))
    for _ in range(10):
        scaled = design * np.sqrt(trust / noise)[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(1 / variance[block]))
        weights = covariance @ (design.T @ (y * trust / noise))
        determined = np.bincount(block, 1 - np.diag(covariance) / variance[block])
        # The 1 and the 0.25 are a weak prior of 4 GPa^2, which keeps a family from vanishing.
        likeliest = (np.bincount(block, weights**2) + 1) / (determined + 0.25)
        variance = np.where(fixed, PURE_VARIANCE, likeliest)
        squares = (y - design @ weights) ** 2
        spare = np.bincount(series, 1 - ((scaled @ covariance) * scaled).sum(1))
        noise = np.maximum(np.bincount(series, trust * squares) / spare, LEAST_NOISE)[series]
        trust = 1 / np.maximum(1, squares / noise / 4)
    return np.split(weights, np.cumsum(sizes)[:-1])


class Consensus:
    def __init__(self, sources: list[Series]) -> None:
        x = np.vstack([s.x for s in sources])
        series: np.ndarray = np.repeat(np.arange(len(sources)), [len(s.x) for s in sources])
        shares = np.array([s.weights for s in sources])[series]
        blocks = {
            (f"truth {m}", name): family * shares[:, [m]]
            for m, (name, family) in itertools.product(range(3), features(x).items())
        }
        fixed = [name == "elements" for _, name in blocks]
        for n, source in enumerate(sources):
            for name, family in source.bias.items():
                blocks[source.name, name] = np.zeros((len(x), family.shape[1]))
                blocks[source.name, name][series == n] = family
                fixed.append(False)
        y = np.concatenate([s.values for s in sources]) - (shares * mixture(x)).sum(1)
        weights = evidence_fit(list(blocks.values()), y, series, np.array(fixed))
        self.weights = dict(zip(blocks, weights, strict=True))

    def total(self, source: str, families: Families) -> np.ndarray:
        return np.column_stack(
            [
                sum(f @ self.weights[f"{source} {m}", n] for n, f in families.items())
                for m in range(3)
            ]
        )

    def truth(self, x: np.ndarray) -> np.ndarray:
        return mixture(x) + self.total("truth", features(x))

    def bias(self, source: str, x: np.ndarray) -> np.ndarray:
        """Of a source that was given by `full_series`."""
        return self.total(source, smooth_bias(x))
