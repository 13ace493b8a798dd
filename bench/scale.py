"""Wall time, CPU time and memory of whole campaigns. Needs GNU time, and an idle machine.

python bench/scale.py [NAME...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import BINARY, cpu_seconds

EIGHTHS = (
    "AB, A3B, A7B, A5B3, A2BC, A6BC, A5B2C, A4B3C, A3B3C2, ABCD, A5BCD, A4B2CD, A3B3CD, A3B2C2D"
)
QUATERNARIES = ", ".join(f"'{n}:3:2:1'" for n in range(4, 24))
CAMPAIGNS = {
    "study": "study: alloys",
    "study on one core": "executor: {threads: 1}",
    "every stage": f"candidates: {{prototypes: [{EIGHTHS}]}}\nsqs: {{atoms: 16}}\n"
    "screening: {reject: false}\ncalphad: {reject: false}",
    "rules and CALPHAD": f"candidates: {{prototypes: [{QUATERNARIES}]}}\nelastic: {{engine: none}}",
}


def measure(name: str, folder: Path) -> dict[str, object]:
    (folder / "w.yaml").write_text(CAMPAIGNS[name])
    submit = [str(BINARY), "submit", "w.yaml", "--dir", "c", "--wait", "--json"]
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%e %U %S %M", *submit], cwd=folder, capture_output=True, text=True
    )
    wall, user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    status = json.loads(done.stdout)
    return {
        "campaign": name,
        "candidates": status["candidates"],
        "failed": status["failed"],
        "wall_s": wall,
        "cpu_s": user + system,
        "peak_mb": kilobytes / 1024,
        "status_cpu_s": min(cpu_seconds(BINARY, "status", folder / "c") for _ in range(3)),
    }


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CAMPAIGNS:
        with tempfile.TemporaryDirectory() as temporary:
            print(json.dumps(measure(chosen, Path(temporary))), flush=True)
