#!/usr/bin/env python3
"""Fits the built-in potential by ridge regression. docs/potentials.md describes the method."""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from cells import ROOT
from data import declare_inputs, read_bhandari, read_emto, read_frames, read_held_out
from evaluators import Evaluator, fitted
from regression import add_rows, empty_gram, solve
from rows import alloy_rows, dft_rows, mixing_rows, pure_rows, teacher_rows
from survey import Sample, compositions, consensus_of, nequix_series, relaxations
from teacher import Teacher

SAMPLES, NEQUIX_SAMPLES = 1200, 400
# The teacher's cells in each round, for each system of one to five elements.
ROUNDS = [(16, 36, 12, 3, 3), (8, 20, 6, 1, 1)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, required=True, help="nequix-oam-1-pft.nqx")
    parser.add_argument("--emto", type=Path, required=True, help="JSON of Zhang et al. 2022")
    declare_inputs(parser)
    parser.add_argument(
        "--start",
        type=Path,
        default=ROOT / "db/format1/db/refractory10.pot",
        help="the potential that relaxes the cells of the first round",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    arguments = parser.parse_args()
    if not arguments.output.resolve().parent.is_dir():
        parser.error(f"{arguments.output}: no such folder")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    held_out = read_held_out(arguments.folds)
    bhandari = read_bhandari(arguments.constants).of(held_out, invert=True)
    emto = read_emto(arguments.emto).of(held_out, invert=True)
    files = [read_frames(path) for path in arguments.frames]
    teacher, last = Teacher(arguments.weights), Evaluator("refractory10", arguments.start)

    rng = np.random.default_rng(0)
    cells = [Sample.of(x, last, rng).ideal for x in itertools.islice(compositions(rng), SAMPLES)]
    nequix = nequix_series(teacher, cells[:NEQUIX_SAMPLES])
    consensus = consensus_of(nequix, emto, bhandari, relaxations(bhandari, last))
    alloys = [cell for cell in cells if cell.fractions.max() < 1]
    constants = [*pure_rows(last), *alloy_rows(last, alloys, consensus)]
    print("the elastic constants are estimated", flush=True)

    gram = empty_gram()
    for system, frames in itertools.chain.from_iterable(file.items() for file in files):
        if system not in held_out:
            add_rows(gram, dft_rows(last, frames))
    mixing: list[np.ndarray] = []
    with tempfile.TemporaryDirectory() as scratch:
        for done, counts in enumerate(ROUNDS, 1):
            for rows in teacher_rows(last, teacher, consensus, counts, done - 1):
                add_rows(gram, rows)
            mixing += mixing_rows(last, done - 1)
            coefficients = solve(gram, np.vstack([*constants, np.vstack(mixing) / np.sqrt(done)]))
            path = arguments.output if done == len(ROUNDS) else Path(scratch, f"{done}.pot")
            last = fitted(coefficients, path)
            print(f"round {done} of {len(ROUNDS)} is done", flush=True)


if __name__ == "__main__":
    main()
