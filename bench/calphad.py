"""CPU time of the built-in CALPHAD solver beside pycalphad, on db/refractory10.tdb.

hteflow is timed as a whole process: start-up, reading the database and writing JSON included.
pycalphad is timed on its temperature-array call alone, with its models already compiled.
"""

import json
import os
import sys
import time

from timing import BINARY, ROOT, cpu_seconds

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(ROOT / "tests" / "support"))

import pycalphad_peer as peer  # noqa: E402

FROM_K, TO_K, STEP_K = 300, 3800, 10
SWEEPS = [
    ["Mo Nb", "Cr W", "Cr Zr", "Re Ta"],
    ["Cr Ti V", "Hf Nb Zr", "Mo Ta W"],
    ["Mo Nb Ta W", "Cr Hf Re Ti"],
    ["Mo Nb Ta V W", "Cr Mo Nb Ti Zr"],
]


def our_cpu_s(*arguments: str) -> float:
    """The least of three runs."""
    return min(cpu_seconds(BINARY, *arguments, "--json") for _ in range(3))


def peer_cpu_s(database: object, elements: list[str]) -> float:
    system = peer.System(database, elements)
    amounts = [1] * len(elements)
    system.gibbs(amounts, [1000.0, 3000.0])
    start = time.process_time()
    system.gibbs(amounts, range(FROM_K, TO_K + 1, STEP_K))
    return time.process_time() - start


def report(job: str, peer_name: str, ours: float, theirs: float) -> None:
    times = {"hteflow_cpu_s": round(ours, 4), "peer_cpu_s": round(theirs, 3)}
    line = {"job": job, "peer": peer_name, **times, "ratio": round(theirs / ours, 1)}
    print(json.dumps(line), flush=True)


def main() -> None:
    database = peer.read(ROOT / "db" / "refractory10.tdb")
    alloys_of_size = {2: 135, 3: 480, 4: 210, 5: 252}
    scan_s = 0.0
    for alloys in SWEEPS:
        formulas = [alloy.replace(" ", "") for alloy in alloys]
        ours = our_cpu_s("equilibrium", *formulas, "-T", f"{FROM_K}:{TO_K}:{STEP_K}")
        theirs = sum(peer_cpu_s(database, alloy.split()) for alloy in alloys)
        report(f"sweeps of {' '.join(formulas)}", "pycalphad", ours, theirs)
        scan_s += theirs / len(alloys) * alloys_of_size[len(alloys[0].split())]
    job = "transitions of 1,077 alloys"
    report(job, "pycalphad, extrapolated from the sweeps", our_cpu_s("transitions"), scan_s)


if __name__ == "__main__":
    main()
