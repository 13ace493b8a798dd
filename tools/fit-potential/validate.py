#!/usr/bin/env python3
"""Prints the errors of a parameter file against DFT, as lines of JSON."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cells import GPA
from constants import TO_ANISOTROPY, TO_INVARIANTS, TO_MODES, mixture
from data import BINARIES, Table, declare_inputs, read_bhandari, read_frames, read_held_out
from evaluators import BINARY, Evaluator, Frame

GENTLE = 0.8  # eV/A: frames with a lower rms force, such as those at 300 K, are also scored alone


def measure(potential: Path, formulas: list[str], atoms: int) -> list[dict]:
    files = json.dumps({"db/refractory10.pot": str(potential.resolve())})
    command = [str(BINARY), "elastic", *formulas, "--json", "--atoms", str(atoms)]
    command += ["--set", f"files={files}", "--set", "calphad.engine=none"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def frame_errors(potential: Evaluator, frames: list[Frame]) -> dict[str, float]:
    """The slope is that of the potential's forces on DFT's, through the origin."""
    found = [potential.relax(frame.cell) for frame in frames]
    ours, dft = (np.concatenate([f.forces.ravel() for f in each]) for each in (found, frames))
    tension = np.mean([(a.stress - b.stress)[:3] for a, b in zip(found, frames, strict=True)])
    return {
        "frames": len(frames),
        "rms_force_eV_A": dft.std(),
        "force_error_eV_A": (ours - dft).std(),
        "slope": ours @ dft / (dft @ dft),
        "pressure_bias_GPa": -GPA * tension,
    }


def force_scores(potential: Evaluator, files: list[Path]) -> Iterator[dict]:
    for path in files:
        for system, frames in read_frames(path).items():
            gentle = [frame for frame in frames if frame.forces.std() < GENTLE]
            subsets = {"all": frames} | (
                {"gentle": gentle} if 0 < len(gentle) < len(frames) else {}
            )
            for subset, chosen in subsets.items():
                label = {"file": path.name, "system": system, "subset": subset}
                yield label | frame_errors(potential, chosen)


def table_scores(potential: Path, table: Table, held_out: set[str]) -> Iterator[dict]:
    """Errors of B and Voigt's G; then, by prototype, how the table's C' - C44 follows ours. In
    cubic axes that slope would be 1, and in others it lies between 1 and -2/3."""
    rows = measure(potential, table.formulas.tolist(), 60)
    ours = np.array([[row[f"C{ij}_GPa"] for ij in (11, 12, 44)] for row in rows]) @ TO_MODES
    dft = table.values @ TO_MODES
    chosen = np.isin(table.systems, list(held_out or table.systems))
    for model, modes in (("potential", ours), ("rule of mixtures", mixture(table.fractions))):
        errors = (modes - dft)[chosen] @ TO_INVARIANTS
        names = ["B_error_GPa", "G_error_GPa", "B_bias_GPa", "G_bias_GPa"]
        scores = zip(names, [*abs(errors).mean(0), *errors.mean(0)], strict=True)
        yield {"model": model, "alloys": len(errors), **dict(scores)}
    for prototype in np.unique(table.prototypes):
        a, b = (modes[table.prototypes == prototype] for modes in (ours, dft))
        x, y = a @ TO_ANISOTROPY, b @ TO_ANISOTROPY
        yield {
            "prototype": str(prototype),
            "alloys": len(x),
            "anisotropy_slope": np.polyfit(x, y, 1)[0],
            "correlation": np.corrcoef(x, y)[0, 1],
            "leak_into_G": np.polyfit(x, (b - a) @ TO_INVARIANTS[:, 1], 1)[0],
        }


def mixing_score(potential: Path) -> dict:
    rows = measure(potential, [row["a"] + row["b"] for row in BINARIES], 64)
    ours = np.array([1000 * row["energy_eV_per_atom"] for row in rows])
    misses = np.abs(ours - [float(row["dft_meV_per_atom"]) for row in BINARIES])
    return {"binaries": len(rows), "mixing_error_meV_per_atom": misses.mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("potential", type=Path, help="such as db/refractory10.pot")
    declare_inputs(parser)
    arguments = parser.parse_args()
    table, held_out = read_bhandari(arguments.constants), read_held_out(arguments.folds)
    for score in [
        *force_scores(Evaluator("refractory10", arguments.potential), arguments.frames),
        *table_scores(arguments.potential, table, held_out),
        mixing_score(arguments.potential),
    ]:
        print(json.dumps({k: round(v, 3) if isinstance(v, float) else v for k, v in score.items()}))


if __name__ == "__main__":
    main()
