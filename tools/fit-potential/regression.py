"""Ridge regression for the potential's coefficients. A row's last column is its target."""

import numpy as np
from cells import ELEMENTS, PERIOD, SIZE, VEC
from evaluators import COLUMNS, DESCRIPTORS, GATES, KNOTS, PAIR_COLUMNS, PAIRS
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk

RIDGE = 1e-6
# Where each pair's spline, each element's site, each gate and the target begin.
STARTS = np.r_[0:PAIR_COLUMNS:KNOTS, PAIR_COLUMNS : COLUMNS + 1 : DESCRIPTORS]


def empty_gram() -> np.ndarray:
    return np.zeros((COLUMNS + 1, COLUMNS + 1))


def add_rows(gram: np.ndarray, rows: np.ndarray) -> None:
    """Adds their outer products to the upper triangle, skipping the elements that they lack."""
    present = np.logical_or.reduceat(rows.any(0), STARTS)
    used: np.ndarray = np.repeat(present, np.diff(STARTS, append=COLUMNS + 1))
    products = dsyrk(1.0, rows.compress(used, axis=1).T, lower=True).T
    runs = np.flatnonzero(np.diff(used, prepend=False, append=False)).reshape(-1, 2)
    ends = np.cumsum(runs[:, 1] - runs[:, 0])
    spans = [(slice(a, b), slice(end - b + a, end)) for (a, b), end in zip(runs, ends, strict=True)]
    for n, (row, packed_row) in enumerate(spans):
        for column, packed_column in spans[n:]:
            gram[row, column] += products[packed_row, packed_column]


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
    """The coefficients for the rows in `gram`, which set the scale of the prior, and these."""
    total = gram.copy()
    add_rows(total, rows)
    matrix = prior(gram)
    matrix += total[:-1, :-1]
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, total[:-1, -1], check_finite=False)
