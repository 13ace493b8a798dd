"""The link between tools/fit-potential and the product's evaluators."""

import importlib
import json

import pytest
from product import ROOT

np = pytest.importorskip("numpy")

SHIPPED = ROOT / "db/refractory10.pot"


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/fit-potential")
    return importlib.import_module("evaluators")


def shipped_coefficients():
    labels = {"pair": 3, "site": 2, "gate": 2}
    records = map(str.split, SHIPPED.read_text().splitlines())
    return np.array([x for words in records for x in words[labels.get(words[0], 999) :]], float)


def test_the_fixed_part_of_a_fit_is_that_of_the_shipped_file(tool, tmp_path):
    tool.fitted(shipped_coefficients(), tmp_path / "again.pot")
    assert (tmp_path / "again.pot").read_text() == SHIPPED.read_text()


def test_rows_times_coefficients_give_the_reference_cases(tool, tmp_path):
    basis = tool.fitted(np.zeros(tool.COLUMNS), tmp_path / "empty.pot")
    cases = json.loads((ROOT / "tests/data/refractory10_reference_cases.json").read_text())
    for case in cases["cases"]:
        species = np.array([tool.ELEMENTS.index(symbol) for symbol in case["symbols"]])
        vectors = np.array(case["cell"])
        cell = tool.Cell(species, vectors, case["positions"] @ np.linalg.inv(vectors))
        expected = np.r_[case["energy"], case["stress_voigt"], np.ravel(case["forces"])]
        found = basis.rows(cell, cell.size) @ np.r_[shipped_coefficients(), -1]
        assert found == pytest.approx(expected, abs=1e-5)
