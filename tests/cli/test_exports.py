"""The exports, as pandas and a spreadsheet read them."""

import contextlib
import gzip
import os
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from product import dataset, run, submit

FORMULAS = {"CrMo": "=1+1", "CrNb": "+2+3", "CrTa": '-4,"5"', "MoNb": "@SUM(1;2)"}
CELL = "{http://www.gnumeric.org/v10.dtd}Cell"
NUMBER, TEXT = "40", "60"


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Reasons quote outside programs, so they may begin with anything; here some do."""
    folder = tmp_path_factory.mktemp("exports") / "campaign"
    submit(
        folder,
        "candidates: {elements: [Cr, Hf, Mo, Nb, Ta, Zr], prototypes: [AB]}",
        "--set=sqs.atoms=paper",
    )
    with contextlib.closing(sqlite3.connect(folder / "campaign.db")) as database, database:
        database.executemany("UPDATE candidate SET reason = ?2 WHERE name = ?1", FORMULAS.items())
    return folder


@pytest.mark.parametrize("options", [(), ("--all",)])
def test_pandas_reads_both_formats_alike(campaign, tmp_path, options):
    pandas = pytest.importorskip("pandas")
    for name in ("rows.csv", "rows.jsonl"):
        run("export", campaign, "-o", tmp_path / name, *options)
    table = pandas.read_csv(tmp_path / "rows.csv", float_precision="round_trip")
    lines = pandas.read_json(tmp_path / "rows.jsonl", lines=True, precise_float=True)
    rows = dataset(campaign, *options)
    assert list(table["formula"]) == list(lines["formula"]) == list(rows)
    for field in ("Tm_K", "energy_eV_per_atom", "dH_kJ_mol", "C11_GPa", "B_GPa", "nu", "Hv_GPa"):
        expected = pandas.Series([row[field] for row in rows.values()], dtype=float)
        assert table[field].equals(expected) and lines[field].astype(float).equals(expected)
    assert table["predicted"].dtype == bool
    assert set(table.loc[table["stable"].eq(False), "formula"]) == {"HfZr"}
    assert "unstable" in table.set_index("formula").at["HfZr", "flags"].split(";")
    assert pandas.DataFrame(lines.set_index("formula").at["MoNb", "C_GPa"]).shape == (6, 6)


def test_cells_from_a_potential_name_their_engine(campaign, tmp_path):
    io = pytest.importorskip("ase.io")
    run("export", campaign, "-o", tmp_path / "cells.extxyz")
    sources = {
        (a.info["formula"], a.info["engine"]) for a in io.read(tmp_path / "cells.extxyz", ":")
    }
    assert sources == {(formula, "builtin") for formula in dataset(campaign)}


def test_a_spreadsheet_takes_formulas_as_text_and_negative_numbers_as_numbers(campaign, tmp_path):
    if not shutil.which("ssconvert"):
        pytest.skip("Gnumeric's ssconvert is not on PATH")

    def cells(csv):
        """By formula and heading: the kind of each cell (None if computed) and its text."""
        subprocess.run(["ssconvert", csv, tmp_path / "sheet.gnumeric"], check=True)
        sheet = ElementTree.fromstring(gzip.decompress((tmp_path / "sheet.gnumeric").read_bytes()))
        at = {(cell.get("Row"), cell.get("Col")): cell for cell in sheet.iter(CELL)}
        return {
            (at[row, "0"].text, at["0", column].text): (cell.get("ValueType"), cell.text)
            for (row, column), cell in at.items()
        }

    (tmp_path / "plain.csv").write_text("formula,reason\nCrMo,=1+1\n")
    assert cells(tmp_path / "plain.csv")["CrMo", "reason"][0] is None, "unguarded, it would compute"

    run("export", campaign, "--all", "-o", tmp_path / "rows.csv")
    sheet = cells(tmp_path / "rows.csv")
    assert all(kind for kind, _ in sheet.values())
    for name, text in FORMULAS.items():
        assert sheet[name, "reason"] == (TEXT, text)
    for field in ("dH_kJ_mol", "energy_eV_per_atom"):
        kind, text = sheet["MoNb", field]
        assert kind == NUMBER and 0 > float(text) == pytest.approx(dataset(campaign)["MoNb"][field])


def test_the_time_of_an_export_grows_with_the_rows_and_not_with_their_square(campaign, tmp_path):
    """A search of the finished rows for each row's second stage would take most of a minute."""
    folder = shutil.copytree(campaign, tmp_path / "c")
    with contextlib.closing(sqlite3.connect(folder / "campaign.db")) as database, database:
        database.executemany(
            "INSERT INTO candidate (name, listed, state) VALUES (?, 0, 'finished')",
            [(f"MoNb@{n}",) for n in range(30_000)],
        )
    before = os.times().children_user
    lines = run("export", folder, "--json").stdout.splitlines()
    assert len(lines) == 30_000 + len(dataset(campaign)) and os.times().children_user - before < 8
