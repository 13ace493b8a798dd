"""CPU time per trivial task, beside Snakemake (Debian's `snakemake`), and the idle daemon.

    python bench/orchestration.py [--tasks 1000]

hteflow's tasks are the phase equilibria of alloys in a database of ideal solutions, and their CPU
time counts against it. Snakemake's are `touch`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from timing import BINARY, cpu_seconds

IDEAL_TDB = """
ELEMENT MO BCC_A2 95.9 0 0 !  ELEMENT W BCC_A2 183.8 0 0 !
PHASE LIQUID % 1 1 !  CONSTITUENT LIQUID :MO,W: !
PHASE BCC_A2 % 1 1 !  CONSTITUENT BCC_A2 :MO,W: !
PARAMETER G(BCC_A2,MO;0) 298.15 0; 6000 N !  PARAMETER G(LIQUID,MO;0) 298.15 29000-10*T; 6000 N !
PARAMETER G(BCC_A2,W;0) 298.15 0; 6000 N !  PARAMETER G(LIQUID,W;0) 298.15 37000-10*T; 6000 N !
"""
SNAKEFILE = """
rule all:
    input: expand("out/{{i}}.done", i=range({tasks}))
rule task:
    output: "out/{{i}}.done"
    shell: "touch {{output}}"
"""


def compare(job: str, ours: float, theirs: float, **more: float) -> None:
    line = {"job": job, "peer": "snakemake", "hteflow_cpu_s": ours, "peer_cpu_s": theirs}
    print(json.dumps(line | {"ratio": theirs / ours} | more), flush=True)


def tasks_and_status(folder: Path, tasks: int) -> None:
    (folder / "ideal.tdb").write_text(IDEAL_TDB)
    (folder / "list.txt").write_text("".join(f"Mo{n + 1}W1009\n" for n in range(tasks)))
    (folder / "w.yaml").write_text(
        "candidates: {file: list.txt}\ncalphad: {tdb: ideal.tdb}\nelastic: {engine: none}\n"
    )
    (folder / "Snakefile").write_text(SNAKEFILE.format(tasks=tasks))
    ours = cpu_seconds(BINARY, "submit", "w.yaml", "--dir", "c", "--wait", cwd=folder)
    theirs = cpu_seconds(
        "snakemake", "--cores", "1", "--scheduler", "greedy", "--quiet", cwd=folder
    )
    compare(f"{tasks} trivial tasks", ours, theirs, hteflow_ms_per_task=1000 * ours / tasks)
    compare(
        f"status of {tasks} tasks",
        cpu_seconds(BINARY, "status", "c", cwd=folder),
        cpu_seconds("snakemake", "--cores", "1", "--summary", cwd=folder),
    )


def idle_daemon(folder: Path, seconds: float, assignments: list[str]) -> None:
    """A daemon whose DFT runs do nothing but sleep."""
    (folder / "sleeper").write_text("#!/bin/sh\nexec sleep 3600\n")
    (folder / "sleeper").chmod(0o755)
    for label in ("Mo_sv", "W_sv"):
        (folder / label).mkdir()
        (folder / label / "POTCAR").write_text(
            f" PAW_PBE {label}\n LEXCH = PE\n TITEL = PAW_PBE {label}\n"
            " POMASS = 100; ZVAL = 14\n ENMAX = 250; ENMIN = 100\n End of Dataset\n"
        )
    (folder / "idle.yaml").write_text(
        "candidates: {elements: [Mo, W], prototypes: [AB, A3B]}\nelastic: {engine: vasp}\n"
        f"vasp: {{command: [{folder}/sleeper], potcars: {folder}}}\nexecutor: {{pack_s: 0}}\n"
    )
    command = [str(BINARY), "submit", "idle.yaml", "--dir", "idle", "--json"]
    started = subprocess.check_output([*command, *(f"--set={a}" for a in assignments)], cwd=folder)
    process = Path(f"/proc/{json.loads(started)['daemon']['pid']}")

    def used() -> float:
        children_ticks = sum(map(int, (process / "stat").read_text().split()[15:17]))
        own_ns = int((process / "schedstat").read_text().split()[0])
        return own_ns / 1e9 + children_ticks / os.sysconf("SC_CLK_TCK")

    try:
        time.sleep(30)
        before = used()
        time.sleep(seconds)
        percent = 100 * (used() - before) / seconds
        peak_kb = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
        print(json.dumps({"job": "idle daemon", "cpu_percent": percent, "peak_mb": peak_kb / 1024}))
    finally:
        subprocess.run([BINARY, "cancel", "idle"], cwd=folder, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument(
        "--idle", type=float, metavar="SECONDS", help="watch an idle daemon instead"
    )
    parser.add_argument("--set", action="append", default=[], help="such as executor.kind=slurm")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.idle:
            idle_daemon(Path(name), arguments.idle, arguments.set)
        else:
            tasks_and_status(Path(name), arguments.tasks)


if __name__ == "__main__":
    main()
