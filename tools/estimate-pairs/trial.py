#!/usr/bin/env python3
"""Estimates assessed pairs as if they were not, and compares the results with their assessments.

Prints the mean error of the solidus and the number of wrong verdicts on a single BCC phase, for
ideal mixing and for the estimate without and with the tie lines of published diagrams.
"""

import argparse
import re
import tempfile
from pathlib import Path
from statistics import mean

import recipe
import statements

TRIED = ("Re-Zr", "Re-Ti", "Nb-Re", "Re-Ta")
MODELS = ("ideal mixing", "without tie lines", "with tie lines")

# The error of one alloy's solidus in K, and whether its verdict is wrong.
Miss = tuple[float, bool]


def alloys_of(pair: str, study: list[str]) -> dict[str, list[str]]:
    """An alloy that holds an estimated pair has no assessed answer, and is left out."""

    def holds(formula: str, some_pair: str) -> bool:
        return set(some_pair.split("-")) <= set(re.findall("[A-Z][a-z]?", formula))

    return {
        "binary": [f"Re{n}{recipe.partner(pair)}{20 - n}" for n in range(1, 20)],
        "study": [
            formula
            for formula in study
            if holds(formula, pair) and not any(holds(formula, p) for p in statements.ESTIMATED)
        ],
    }


def transitions(hteflow: Path, tdb: str, formulas: list[str]) -> list[dict]:
    with tempfile.NamedTemporaryFile("w", suffix=".tdb") as file:
        file.write(tdb)
        file.flush()
        return recipe.ask(hteflow, "transitions", *formulas, "--tdb", file.name)


def misses(found: list[dict], right: list[dict]) -> list[Miss]:
    verdict = "single_bcc_before_melting"
    return [
        (abs(ours["solidus_K"] - theirs["solidus_K"]), ours[verdict] != theirs[verdict])
        for ours, theirs in zip(found, right, strict=True)
    ]


def print_row(label: str, by_model: list[list[Miss]]) -> None:
    cells = (
        f"{mean(error for error, _ in each):.1f} K, {sum(wrong for _, wrong in each)} wrong"
        for each in by_model
    )
    print(f"{label:14}{len(by_model[0]):7}" + "".join(f"{cell:>20}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hteflow", type=Path, help="the program")
    hteflow = parser.parse_args().hteflow
    tdb = recipe.DATABASE.read_text()
    assessed = statements.interactions(tdb)
    study = [alloy["formula"] for alloy in recipe.ask(hteflow, "screen")]
    results: dict[str, dict[str, list[list[Miss]]]] = {"binary": {}, "study": {}}
    for pair in TRIED:
        estimates = (recipe.estimate(hteflow, pair, assessed, use) for use in (False, True))
        models = [statements.without_pair(tdb, pair)]
        models += [statements.with_estimate(tdb, pair, each) for each in estimates]
        for group, formulas in alloys_of(pair, study).items():
            right = transitions(hteflow, tdb, formulas)
            results[group][pair] = [
                misses(transitions(hteflow, model, formulas), right) for model in models
            ]
    print(f"{'alloys':>21}" + "".join(f"{model:>20}" for model in MODELS))
    for group, by_pair in results.items():
        for pair, by_model in by_pair.items():
            print_row(f"{pair} {group}", by_model)
        print_row(f"all {group}", [sum(each, []) for each in zip(*by_pair.values(), strict=True)])


if __name__ == "__main__":
    main()
