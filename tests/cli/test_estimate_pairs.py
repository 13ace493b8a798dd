"""tools/estimate-pairs, which writes Hf-Re and Re-V into the default database."""

import re
import sys

import pytest
from product import BINARY, ROOT, records

pytest.importorskip("scipy")
sys.path.insert(0, str(ROOT / "tools" / "estimate-pairs"))
import recipe
import statements

TDB = recipe.DATABASE.read_text()


def numbers_in(text):
    return [float(number) for number in re.findall(r"[-+][\d.]+", text)]


@pytest.mark.parametrize("pair", statements.ESTIMATED)
def test_the_database_holds_what_the_tool_gives(pair):
    found = recipe.estimate(BINARY, pair, statements.interactions(TDB))
    [shipped] = re.findall(rf"\$ ---- {pair.upper()}:.*?(?=\$| LIST_OF)", TDB, re.S)
    made = statements.statements_for(pair, found)
    assert numbers_in(made) == pytest.approx(numbers_in(shipped), rel=0.01, abs=0.5)


def test_a_trial_does_not_see_the_assessment():
    blind = statements.interactions(statements.without_pair(TDB, "Re-Ta"))
    seeing = statements.interactions(TDB)
    assert blind["Re-Ta"] == [0, 0, 0] and seeing["Re-Ta"][0] == -34658
    assert recipe.estimate(BINARY, "Re-Ta", blind) == recipe.estimate(BINARY, "Re-Ta", seeing)


def test_a_pair_that_is_taken_out_mixes_ideally(tmp_path):
    (tdb := tmp_path / "t.tdb").write_text(statements.without_pair(TDB, "Re-Zr"))
    [alloy] = records("transitions", "Re2Zr", "--tdb", tdb)
    assert alloy["unassessed_pairs"] == ["Re-Zr"]
    assert set(alloy["phases_below_solidus"]) <= {"BCC_A2", "HCP_A3"}


@pytest.mark.parametrize("pair", ["Hf-Re", "Re-V"])
def test_the_statements_mean_what_the_recipe_computes(pair, tmp_path):
    lines = {phase: recipe.Line(-50000, -20000) for phase in recipe.SOLUTIONS}
    model = recipe.Estimate(lines, dict.fromkeys(recipe.SOLUTIONS, 9000))
    (tdb := tmp_path / "t.tdb").write_text(statements.with_estimate(TDB, pair, model))
    other = recipe.partner(pair)
    [found] = records("equilibrium", f"Re3{other}7", "-T", 3500, "--phases", "LIQUID", "--tdb", tdb)
    mu = recipe.pure_energies(BINARY, other, 3500)["LIQUID"] + model.mixing("LIQUID", 3500, 0.3)
    assert found["chemical_potentials_J_per_mol"] == pytest.approx({"Re": mu[0], other: mu[1]})
