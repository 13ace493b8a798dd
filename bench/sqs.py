#!/usr/bin/env python3
"""Runs `hteflow sqs` and sqsgenerator on the four larger prototypes, and scores both alike.

sqsgenerator gets the customary cell, four shells with the weights of the score, one thread, and
about five times the CPU time. `ratio` is a lower bound wherever its score is the worse one.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.build import bulk, make_supercell
from sqsgenerator import sqs_optimize
from timing import BINARY, ROOT, cpu_seconds

PEER_SHARE = 5
TRIAL_SHUFFLES = 20_000

# The atoms of each element, and the peer's supercell on the primitive vectors.
CASES = [
    ({"Mo": 16, "Nb": 8, "W": 8}, [[4, 2, 2], [2, 4, 2], [2, 2, 4]]),
    ({"Mo": 12, "Nb": 12, "W": 12}, [[0, 3, 3], [3, 0, 3], [2, 2, 0]]),
    ({"Mo": 16, "Nb": 16, "Ta": 16, "W": 16}, 4 * np.eye(3)),
    ({"Mo": 25, "Nb": 25, "Ta": 25, "V": 25, "W": 25}, 5 * np.eye(3)),
]


def score(poscar: Path) -> float:
    command = [sys.executable, str(ROOT / "tests/tools/sqs-score"), "--json", str(poscar)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["score"]


def ours(formula: str, poscar: Path) -> float:
    return cpu_seconds(BINARY, "sqs", formula, "-o", poscar)


def theirs(cell: Atoms, counts: dict[str, int], shuffles: int, poscar: Path) -> float:
    settings = {
        "structure": {
            "lattice": cell.cell[:].tolist(),
            "coords": cell.get_scaled_positions().tolist(),
            "species": cell.get_chemical_symbols(),
        },
        "composition": counts,
        "shell_weights": {shell: 1 / shell for shell in range(1, 5)},
        "iterations": shuffles,
        "threads_per_rank": [1],
    }
    start = time.process_time()
    results, _ = sqs_optimize(settings, make_structures=True, structure_format="ase")
    seconds = time.process_time() - start
    next(iter(results.values()))["structure"].write(poscar, format="vasp", sort=True)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        poscar = Path(folder, "POSCAR")
        for counts, matrix in CASES:
            formula = "".join(f"{element}{count}" for element, count in counts.items())
            seconds, own_score = ours(formula, poscar), score(poscar)
            cell = make_supercell(bulk("W", "bcc", a=3.2), matrix)
            per_shuffle = theirs(cell, counts, TRIAL_SHUFFLES, poscar) / TRIAL_SHUFFLES
            peer = theirs(cell, counts, int(PEER_SHARE * max(seconds, 1) / per_shuffle), poscar)
            record = {
                "job": f"SQS of {formula}",
                "peer": "sqsgenerator",
                "hteflow_cpu_s": round(seconds, 2),
                "peer_cpu_s": round(peer, 2),
                "ratio": round(peer / seconds, 1),
                "hteflow_score": round(own_score, 4),
                "peer_score": round(score(poscar), 4),
            }
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
