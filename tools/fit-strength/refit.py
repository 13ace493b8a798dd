#!/usr/bin/env python3
"""Fits the strength model again, with your measurements. docs/strength.md describes the method."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

import calibration
import crystals
import measurements
from crystals import BadInput
from measurements import Point

SHIPPED = Path(__file__).resolve().parents[2] / "db/strength.json"
FORMAT = "hteflow-strength 1"


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that choose the data."""
    p = argparse.ArgumentParser(description=description)
    p.add_argument("csv", nargs="*", type=Path, help="measurements to add to those of the model")
    p.add_argument("--model", type=Path, default=SHIPPED, help="the model to start from")
    p.add_argument("--replace", action="store_true", help="drop the model's own measurements")
    p.add_argument("--cells", type=Path, help="JSON lines of cells on a new built-in potential")
    return p


def load(arguments: argparse.Namespace) -> tuple[dict, list[Point]]:
    try:
        model = json.loads(arguments.model.read_text())
    except ValueError as error:
        raise BadInput(f"{arguments.model}: not JSON: {error}") from None
    if not isinstance(model, dict) or model.get("format") != FORMAT:
        raise BadInput(f"{arguments.model}: not a model of the format '{FORMAT}'")
    if arguments.cells:
        model["potential"] = crystals.fit_cells(arguments.cells)
        # The calibration takes the new volumes, and keeps its elastic constants.
        for term, fitted in zip(model["crystal"], model["potential"], strict=True):
            term[1] = fitted[1]
    points = [] if arguments.replace else [Point(*p) for p in model["measurements"]]
    for path in arguments.csv:
        added, unused = measurements.read(path)
        print(f"{path}: {len(added)} measurements used, {unused} not", file=sys.stderr)
        points += added
    return model, measurements.medians(points)


def text_of(model: dict) -> str:
    """JSON with a line for each row of a table."""

    def member(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"  {json.dumps(row)}" for row in value) + "\n ]"

    return "{\n" + ",\n".join(f' "{key}": {member(v)}' for key, v in model.items()) + "\n}\n"


def run(program: Callable[[], None]) -> None:
    try:
        program()
    except (BadInput, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def main() -> None:
    p = parser(__doc__)
    p.add_argument("-o", "--output", type=Path, required=True, help="the new model file")
    arguments = p.parse_args()
    model = calibration.fit(*load(arguments))
    arguments.output.write_text(text_of(model))
    print(f"{arguments.output}: fitted to {len(model['measurements'])} points", file=sys.stderr)


if __name__ == "__main__":
    run(main)
