#!/usr/bin/env python3
"""Times `hteflow parse` beside pymatgen's Outcar, and measures its memory on a 1 GB file.

    bench/outcar.py OUTCAR...

Give real files, plain or gzipped. pymatgen's import is not counted; hteflow's start is.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from pymatgen.io.vasp.outputs import Outcar
from timing import BINARY

REPEATS = 20
LARGE_BYTES = 1 << 30


def parse(files: list[Path]) -> tuple[float, float, list[dict]]:
    """CPU seconds, peak megabytes and records of one `hteflow parse`."""
    # A child of this process would be charged with this process's memory; GNU time is small.
    command = ["/usr/bin/time", "-f", "%U %S %M", str(BINARY), "parse", "--json", *map(str, files)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, kilobytes / 1024, [json.loads(line) for line in done.stdout.splitlines()]


def compare(files: list[Path]) -> dict:
    total, _, records = parse(files * REPEATS)
    start = time.process_time()
    theirs = [Outcar(file) for file in files]
    peer = time.process_time() - start
    for record, outcar in zip(records, theirs, strict=False):
        if record["C_GPa"] is None:  # with a tensor we give the first step, and pymatgen the last
            assert abs(record["energy_eV"] - outcar.final_energy) < 1e-8, record["file"]
    ours = total / REPEATS
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    return {
        "job": f"read {len(files)} OUTCARs, {megabytes:.0f} MB",
        "peer": "pymatgen Outcar",
        "hteflow_cpu_s": round(ours, 4),
        "peer_cpu_s": round(peer, 3),
        "ratio": round(peer / ours, 1),
        "hteflow_MB_per_s": round(megabytes / ours),
        "peer_MB_per_s": round(megabytes / peer, 1),
    }


def large_file(source: Path, target: Path) -> dict:
    """Repeats the ionic steps of a real file until there is a gigabyte of them."""
    text = source.read_bytes()
    first = text.rindex(b"\n", 0, text.index(b"- Iteration"))
    footer = text.rindex(b"\n", 0, text.index(b"General timing"))
    with target.open("wb") as file:
        file.write(text[:first])
        while file.tell() < LARGE_BYTES:
            file.write(text[first:footer])
        file.write(text[footer:])
    seconds, megabytes, (record,) = parse([target])
    return {
        "large_file_GB": round(target.stat().st_size / 1e9, 2),
        "large_file_cpu_s": round(seconds, 2),
        "large_file_peak_MB": round(megabytes, 1),
        "large_file_status": record["status"],
    }


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for index, name in enumerate(sys.argv[1:]):
            data = Path(name).read_bytes()
            files.append(Path(folder, f"OUTCAR.{index}"))
            files[-1].write_bytes(gzip.decompress(data) if name.endswith(".gz") else data)
        print(json.dumps(compare(files) | large_file(files[0], Path(folder, "OUTCAR"))))


if __name__ == "__main__":
    main()
