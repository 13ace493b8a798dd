"""Times every command on a small and a large input.

It needs the build of scripts/test, whose stand-in for VASP writes the runs to import, and the
weights of Nequix below HTEFLOW_TEST_DATA, which it serves on loopback.
"""

import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

from timing import BINARY, ROOT, cpu_seconds

TEN = "CrHfMoNbReTaTiVWZr"
QUINARIES = "MoNbTaVW HfNbTaTiZr CrMoNbTaW MoNbReTaW NbTaTiVW"

FEATURES = "--target Hv_GPa --features vec,delta_pct,dH_kJ_mol"
SHORT_LIST = "--where Tm_K>2000 --sort yield_MPa --top 10"
CONVERGE = "converge study.yaml --wait"

# In order: the later ones read what the earlier ones make.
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
    ("export --where", f"export s {SHORT_LIST}", f"export l {SHORT_LIST}"),
    ("columns", "columns s", "columns"),
    ("export as extxyz", "export s --format extxyz", "export l --format extxyz"),
    ("report", "report s -o s.html", "report l -o l.html"),
    ("import", "import i1 dft/runs/MoNb", "import i2 dft/runs"),
    ("parse", "parse dft/runs/MoNb/*/OUTCAR.gz", "parse dft/runs/*/*/OUTCAR.gz"),
    ("screen", "screen MoNb", "screen"),
    ("transitions", "transitions MoNb", "transitions"),
    ("equilibrium", "equilibrium MoNb -T 1000", f"equilibrium {TEN} -T 300:3800:10"),
    ("scheil", "scheil MoNb", f"scheil {QUINARIES} {TEN}"),
    ("diagram", "diagram Mo Nb -o s.svg", "diagram CrMo NbTa TiZr --temperature 1700 -o l.svg"),
    ("strength", "strength MoNb", f"strength {QUINARIES} -T 298,873,1273,1673"),
    ("sqs", "sqs MoNb -o small.vasp", "sqs MoNbTaW --atoms 1024 -o large.vasp"),
    ("elastic", "elastic MoNb", f"elastic {QUINARIES}"),
    ("elastic FILE", "elastic small.vasp", "elastic large.vasp"),
    (
        "converge",
        f"{CONVERGE} MoNb --dir c1 --vary sqs.atoms=8,16",
        f"{CONVERGE} MoNbTaVW --dir c2 --vary sqs.atoms=30,60,125,250,500",
    ),
    ("train", "train s", "train l"),
    ("predict", "predict s Mo2Nb", "predict l --table l/dataset.csv"),
    ("analyze", "analyze s", "analyze l"),
    ("suggest", "suggest s --count 1", "suggest l"),
    (
        "search-features",
        f"search-features s {FEATURES}",
        f"search-features l {FEATURES} --splits 10",
    ),
    ("resume --add", "resume s --wait --add Mo5Nb3", "resume l --wait --add Mo5Nb3"),
    ("completion", "completion", "completion"),
]


def prepare(folder: Path) -> None:
    """The workflows, and the 6,000 runs of the study on the stand-in."""
    (folder / "study.yaml").symlink_to(ROOT / "workflows/refractory.yaml")
    (folder / "vasp.yaml").symlink_to(ROOT / "workflows/refractory-vasp.yaml")
    (folder / "tiny.yaml").write_text(
        "candidates: {elements: [Mo, Nb, Ta, W], prototypes: [AB, A3B]}"
    )
    code = "import pathlib, vasp_standin as v; print(v.vasp_section(pathlib.Path.cwd()))"
    support = os.environ | {"PYTHONPATH": str(ROOT / "tests/support")}
    vasp = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=support, text=True)
    (folder / "dft.yaml").write_text("elastic: {engine: vasp, method: full}\n" + vasp)
    cpu_seconds(BINARY, "submit", "dft.yaml", "--dir", "dft", "--wait", cwd=folder)
    # An alloy whose atoms jumped has runs of several references, which are no strain set.
    for alloy in {run.parent for run in folder.glob("dft/runs/*/*-round*")}:
        shutil.rmtree(alloy)


def run(command: str, folder: Path) -> float:
    words: list[object] = []
    for word in command.split():
        words += sorted(folder.glob(word)) if "*" in word else [word]
    return cpu_seconds(BINARY, *words, cwd=folder)


def serve(campaign: Path) -> float:
    """Its start, and one load of the page."""
    command = [str(BINARY), "serve", str(campaign), "--json"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        assert server.stdout
        urllib.request.urlopen(json.loads(server.stdout.readline())["url"]).read()
    finally:
        server.terminate()
    usage = os.wait4(server.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def download(folder: Path) -> tuple[float, float]:
    """With the file in the cache already, and without."""
    weights = Path(os.environ["HTEFLOW_TEST_DATA"], "potentials")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=weights)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/nequix-oam-1-pft.nqx"
        command = ["env", f"XDG_CACHE_HOME={folder}", BINARY, "download", "nequix", "--url", url]
        fetched = cpu_seconds(*command)
        server.shutdown()
    return cpu_seconds(*command), fetched


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        times = {job: (run(small, folder), run(large, folder)) for job, small, large in JOBS}
        times["serve"] = serve(folder / "s"), serve(folder / "l")
        times["download"] = download(folder)
    listed = re.findall(
        r"^  ([a-z-]+)  ", subprocess.check_output([BINARY, "--help"], text=True), re.M
    )
    if missing := {c for c in listed if c[0] != "-"} - {job.split()[0] for job in times}:
        sys.exit(f"not timed: {', '.join(missing)}")
    for job, (small_s, large_s) in times.items():
        print(json.dumps({"command": job, "small_cpu_s": small_s, "large_cpu_s": large_s}))


if __name__ == "__main__":
    main()
