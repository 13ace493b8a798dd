"""The built-in solver against pycalphad. Run with -s to see the counts."""

import math
import random
import re

import pytest
from product import ROOT, outside_data, records

pytest.importorskip("pycalphad")
import pycalphad_peer as peer

REFRACTORY = ["Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr"]


def compare(tdb, system, elements, rng, points, kelvin, options=()):
    """Our G minus pycalphad's, and our phase names, at random compositions and temperatures."""
    for _ in range(points):
        amounts = [rng.randint(1, 100) for _ in elements]
        formula = "".join(f"{e}{n}" for e, n in zip(elements, amounts, strict=True))
        temperature = rng.randint(*kelvin)
        [ours] = records("equilibrium", formula, "-T", temperature, "--tdb", tdb, *options)
        for element, amount in zip(elements, amounts, strict=True):
            held = sum(p["fraction"] * p["composition"][element] for p in ours["phases"])
            assert held == pytest.approx(amount / sum(amounts), abs=1e-6)
        [theirs] = system.gibbs(amounts, [temperature])
        excess = ours["G_J_per_mol"] - theirs
        assert not excess > 0.5, f"{formula} at {temperature} K"
        if not excess > -0.5:
            # Lower is only better if pycalphad's own models give our phases that energy.
            parts = [p["fraction"] * system.gibbs_of(p, temperature) for p in ours["phases"]]
            assert sum(parts) == pytest.approx(ours["G_J_per_mol"], abs=0.05), formula
        yield excess, {phase["name"] for phase in ours["phases"]}


def summarise(name, excesses):
    solved = [excess for excess in excesses if not math.isnan(excess)]
    lower = sum(excess < -0.5 for excess in solved)
    print(
        f"{name}: {len(excesses)} points, {len(excesses) - len(solved)} unsolved by pycalphad, "
        f"{lower} lower here; differences {min(solved):.3f} to {max(solved):.3f} J/mol"
    )
    assert len(solved) >= 0.9 * len(excesses)


@pytest.mark.parametrize(
    ("systems", "points"), [(4, 10), pytest.param(100, 20, marks=pytest.mark.long)]
)
def test_random_alloys_are_never_above_pycalphad(systems, points):
    tdb = ROOT / "db" / "refractory10.tdb"
    database = peer.read(tdb)
    rng = random.Random(systems)
    excesses = []
    for index in range(systems):
        elements = rng.sample(REFRACTORY, 2 + index % 4)
        system = peer.System(database, elements)
        excesses += [e for e, _ in compare(tdb, system, elements, rng, points, (300, 3500))]
    summarise(tdb.name, excesses)


@pytest.mark.parametrize(
    ("name", "elements", "ordered"),
    [
        ("alfe.tdb", ["Al", "Fe"], "B2_BCC"),
        ("alni_dupin_2001.tdb", ["Al", "Ni"], "FCC_L12"),
        pytest.param("alcrni.tdb", ["Al", "Cr", "Ni"], "B2", marks=pytest.mark.long),
        pytest.param("alcocrni.tdb", ["Al", "Co", "Cr", "Ni"], "BCC_B2", marks=pytest.mark.long),
        pytest.param("CoV-20Wan.tdb", ["Co", "V"], "SIGMA_D8B", marks=pytest.mark.long),
        pytest.param("Al-Fe_sundman2009.tdb", ["Al", "Fe"], "BCC_4SL", marks=pytest.mark.long),
    ],
)
def test_order_and_disorder_match_pycalphad(name, elements, ordered, tmp_path):
    # pycalphad warns that it mistreats the magnetic parameters of an ordered phase.
    tdb = tmp_path / name
    text = (peer.DATABASES / name).read_text()
    tdb.write_text(re.sub(r"PARAMETER (TC|BMAGN)\(BCC_4SL,[^!]*!", "", text))
    database = peer.read(tdb)
    phases = sorted(set(database.phases) - {"BCC_VA", "A2_VA", "BCC_NOB", "A2_NOB", "A2_B2", "GAS"})
    if ordered == "BCC_4SL":
        phases.remove("B2_BCC")
    system = peer.System(database, elements, phases)
    options = ("--phases", ",".join(phases))
    found = list(compare(tdb, system, elements, random.Random(1), 40, (600, 1900), options))
    summarise(name, [excess for excess, _ in found])
    assert any(ordered in names for _, names in found)


@pytest.mark.long
def test_ternary_and_reciprocal_terms_match_pycalphad():
    tdb = outside_data("tdb/CrHfMoNbTaTiVWZr_9element_Feb2023.tdb")
    database = peer.read(tdb)
    excesses = []
    for elements in ["Cr", "Ti", "V"], ["Mo", "Nb", "Ta", "Ti"], ["Cr", "Nb", "V", "Zr"]:
        system = peer.System(database, elements)
        found = compare(tdb, system, elements, random.Random(1), 20, (600, 2800))
        excesses += [excess for excess, _ in found]
    summarise(tdb.name, excesses)
