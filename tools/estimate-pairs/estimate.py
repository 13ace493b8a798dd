#!/usr/bin/env python3
"""Prints the TDB statements of Hf-Re and Re-V. docs/estimated-pairs.md describes the method."""

import argparse
from pathlib import Path

import recipe
import statements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hteflow", type=Path, help="the program, which gives the pure elements")
    parser.add_argument("--write", action="store_true", help="put them into db/refractory10.tdb")
    arguments = parser.parse_args()
    tdb = recipe.DATABASE.read_text()
    assessed = statements.interactions(tdb)
    for pair in statements.ESTIMATED:
        found = recipe.estimate(arguments.hteflow, pair, assessed)
        print(statements.statements_for(pair, found), end="")
        tdb = statements.with_estimate(tdb, pair, found)
    if arguments.write:
        recipe.DATABASE.write_text(tdb)


if __name__ == "__main__":
    main()
