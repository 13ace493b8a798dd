"""Times the commands that have no peer, each on a small and a large input."""

import json
import tempfile
from pathlib import Path

from timing import BINARY, ROOT, cpu_seconds

TEN = "CrHfMoNbReTaTiVWZr"
QUINARIES = "MoNbTaVW HfNbTaTiZr CrMoNbTaW MoNbReTaW NbTaTiVW"

# In order: the later ones read the campaigns that the first two make.
JOBS = [
    ("init", "init small", "init pyrochlores"),
    ("doctor", "doctor tiny.yaml", "doctor study.yaml"),
    (
        "submit --dry-run",
        "submit tiny.yaml --dir dry1 --dry-run",
        "submit vasp.yaml --dir dry2 --dry-run",
    ),
    ("submit --wait", "submit tiny.yaml --dir s --wait", "submit study.yaml --dir l --wait"),
    (
        "resume --set",
        "resume s --wait --set executor.threads=2",
        "resume l --wait --set executor.threads=2",
    ),
    ("daemon --once", "daemon s --once", "daemon l --once"),
    ("status", "status s", "status l"),
    ("show", "show s MoNb", "show l MoNbTaVW"),
    ("stop", "stop s", "stop l"),
    ("cancel", "cancel s", "cancel l"),
    ("export --all", "export s --all", "export l --all"),
    ("export as extxyz", "export s --format extxyz", "export l --format extxyz"),
    ("report", "report s -o s.html", "report l -o l.html"),
    ("screen", "screen MoNb", "screen"),
    ("transitions", "transitions MoNb", "transitions"),
    ("equilibrium", "equilibrium MoNb -T 1000", f"equilibrium {TEN} -T 300:3800:10"),
    ("sqs", "sqs MoNb", "sqs MoNbTaW --atoms 1024"),
    ("elastic", "elastic MoNb", f"elastic {QUINARIES}"),
    ("train", "train s", "train l"),
    ("predict", "predict s Mo2Nb", "predict l --table l/dataset.csv"),
    ("analyze", "analyze s", "analyze l"),
    ("suggest", "suggest s --count 1", "suggest l"),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.yaml").symlink_to(ROOT / "workflows/refractory.yaml")
        (folder / "vasp.yaml").symlink_to(ROOT / "workflows/refractory-vasp.yaml")
        (folder / "tiny.yaml").write_text(
            "candidates: {elements: [Mo, Nb, Ta, W], prototypes: [AB, A3B]}"
        )
        for job, *commands in JOBS:
            small, large = (cpu_seconds(BINARY, *words.split(), cwd=folder) for words in commands)
            print(
                json.dumps({"command": job, "small_cpu_s": small, "large_cpu_s": large}), flush=True
            )


if __name__ == "__main__":
    main()
