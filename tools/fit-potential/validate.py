#!/usr/bin/env python3
"""Prints the mean absolute errors of a parameter file, as `hteflow elastic` uses it, beside those
of the rule of mixtures. With --folds, only the held-out alloys count."""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
from cells import C_DFT, composition
from evaluators import BINARY
from targets import BINARIES, Constants


def measure(potential: Path, formulas: list[str], *options: str) -> list[dict]:
    files = json.dumps({"db/refractory10.pot": str(potential.resolve())})
    command = [str(BINARY), "elastic", *formulas, "--json", "--set", f"files={files}", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("potential", type=Path, help="such as db/refractory10.pot")
    Constants.declare(parser)
    arguments = parser.parse_args()
    constants = Constants.read(arguments)
    chosen = constants.held_out if arguments.folds else ~constants.held_out
    formulas = constants.formulas[chosen].tolist()
    names = ["C11_GPa", "C12_GPa", "C44_GPa"]
    for model, values in (
        ("potential", [[row[n] for n in names] for row in measure(arguments.potential, formulas)]),
        ("rule of mixtures", [composition(formula) @ C_DFT for formula in formulas]),
    ):
        errors = np.abs(np.array(values) - constants.values[chosen]).mean(0).round(1).tolist()
        print(
            json.dumps(
                {"model": model, "alloys": len(formulas), **dict(zip(names, errors, strict=True))}
            )
        )

    rows = measure(arguments.potential, [row["a"] + row["b"] for row in BINARIES], "--atoms", "64")
    ours = np.array([1000 * row["energy_eV_per_atom"] for row in rows])
    misses = np.abs(ours - [float(row["dft_meV_per_atom"]) for row in BINARIES])
    print(json.dumps({"binaries": len(rows), "mixing_meV_per_atom": round(misses.mean(), 1)}))


if __name__ == "__main__":
    main()
