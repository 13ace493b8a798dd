"""Drives the built binary as a user does. HTEFLOW_BUILD names the build folder."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HTEFLOW_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "hteflow"


def run(*args, status=0, timeout=600, **options):
    """Runs hteflow and checks its exit status, unless `status` is None."""
    command = [BINARY, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    said = f"exit {done.returncode}: {done.stderr}{done.stdout[-2000:]}"
    assert status is None or done.returncode == status, said
    return done


def records(*args, **options):
    """The JSON lines that a command prints."""
    return [json.loads(line) for line in run(*args, "--json", **options).stdout.splitlines()]


def submit(folder, workflow, *args, **options):
    """Runs a workflow, given as YAML text, to its end as the campaign `folder`."""
    file = Path(f"{folder}.yaml")
    file.write_text(workflow)
    return run("submit", file, "--dir", folder, "--wait", *args, **options)


def status_of(folder):
    return records("status", folder)[0]


def dataset(folder, *args):
    """A campaign's exported rows by formula."""
    lines = run("export", folder, "--format", "jsonl", *args).stdout.splitlines()
    return {row["formula"]: row for row in map(json.loads, lines)}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def outside_data(name):
    """A file below HTEFLOW_TEST_DATA, which holds other people's files."""
    if "HTEFLOW_TEST_DATA" not in os.environ:
        pytest.skip("HTEFLOW_TEST_DATA is not set")
    return Path(os.environ["HTEFLOW_TEST_DATA"]) / name
