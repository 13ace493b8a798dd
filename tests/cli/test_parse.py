"""`hteflow parse` and `hteflow import` on real files, against values read by another program."""

import gzip
import json
import random
import shutil

import pytest
from product import ROOT, dataset, outside_data, records, run

FIXTURES = ROOT / "tests/data/dft"
MODULI = {
    "B_GPa": "K_H",
    "G_GPa": "G_H",
    "E_GPa": "E",
    "nu": "nu",
    "Hv_GPa": "Hv_Tian",
}
BOUNDS = {"B_voigt_GPa": "K_V", "B_reuss_GPa": "K_R", "G_voigt_GPa": "G_V", "G_reuss_GPa": "G_R"}


def flat(rows):
    return [value for row in rows for value in row]


def parsed(kind):
    """Each real file of one kind: its name, what it should give, and what it gave."""
    folder = outside_data("vasp")
    files = json.loads((folder / "expected.json").read_text())["files"]
    files = {n: e for n, e in files.items() if e["kind"] == kind and e.get("valid", True)}
    found = records("parse", *(folder / name for name in files))
    return list(zip(files, files.values(), found, strict=True))


def test_real_outcars_give_their_status_and_last_or_reference_step():
    for name, expected, found in parsed("outcar"):
        for field in ("status", "n_ions", "version", "ionic_steps", "messages"):
            assert found[field] == expected[field], (name, field)
        if "HEA16" in name:  # its list of counts stops after ten species; the title has these
            assert found["formula"].startswith("CoCr3Cu4Fe3Ir3Mn5Mo2Nb5Ni4")
        assert found["unconverged_steps"] == expected["steps_at_NELM"], name
        step = expected.get("reference_step", expected["last_step"])
        if step is None:
            assert found["energy_eV"] is found["volume_A3"] is found["stress_GPa"] is None, name
            continue
        assert found["energy_eV"] == step["energy_sigma0_eV"], name
        assert found["free_energy_eV"] == step["free_energy_eV"], name
        assert found["scf_iterations"] == step["scf_iterations"], name
        assert found["volume_A3"] == pytest.approx(step["volume_A3"], abs=0.0051), name
        assert flat(found["lattice_A"]) == pytest.approx(flat(step["lattice_A"]), abs=1e-9), name
        # The table has no stress for VASP 4, whose "in kB -2.21 -2.21 -0.37" follows the energy.
        stress = step["stress_GPa"] or [0.221, 0.221, 0.037, 0, 0, 0]
        assert found["stress_GPa"] == pytest.approx(stress, abs=1e-6), name


def test_real_outcars_give_their_tensor_and_moduli():
    for name, expected, found in parsed("outcar"):
        elastic = expected["elastic"]
        if elastic is None:
            assert found["C_GPa"] is found["stable"] is found["B_GPa"] is None, name
            continue
        assert flat(found["C_GPa"]) == pytest.approx(flat(elastic["C_GPa"]), abs=1e-5), name
        assert found["stable"] == elastic["stable"], name
        for ours, theirs in (MODULI | (BOUNDS if elastic["stable"] else {})).items():
            assert found[ours] == pytest.approx(elastic[theirs], abs=2e-4), (name, ours)
        if "Hf_hcp" in name:
            assert (round(found["C_GPa"][3][3], 2), round(found["C_GPa"][5][5], 2)) == (
                49.33,
                50.96,
            )


def test_real_logs_give_their_messages():
    for name, expected, found in parsed("log"):
        assert found["messages"] == expected["messages"], name
        assert found["status"] != "ok"


def test_real_poscars():
    for name, expected, found in parsed("poscar"):
        for field in ("n_ions", "species", "counts", "selective"):
            assert found[field] == expected[field], (name, field)
        assert found["volume_A3"] == pytest.approx(expected["volume_A3"], abs=1e-6), name
        assert flat(found["lattice_A"]) == pytest.approx(flat(expected["lattice_A"]), abs=1e-8)
        assert found["fractional"][0] == pytest.approx(expected["first_frac"], abs=1e-8), name
        assert found["fractional"][-1] == pytest.approx(expected["last_frac"], abs=1e-8), name
        if "first_velocity" in expected:
            assert found["velocities_A_fs"][0] == pytest.approx(expected["first_velocity"]), name
    spoilt = run("parse", outside_data("vasp/poscar/too_few_positions.POSCAR"), status=2)
    assert "of 571" in spoilt.stderr


def test_a_real_file_cut_anywhere_is_truncated(tmp_path):
    packed = outside_data("vasp/elastic/Li2O.OUTCAR.gz").read_bytes()
    draw = random.Random(1)
    files = []
    for data in (packed, gzip.decompress(packed)):
        for size in draw.sample(range(200, len(data)), 30) + [len(data) - n for n in (1, 9, 300)]:
            files.append(tmp_path / f"OUTCAR.{len(files)}")
            files[-1].write_bytes(data[:size])
    assert {(r["status"], r["C_GPa"]) for r in records("parse", *files)} == {("truncated", None)}


def test_other_files_are_refused_and_the_rest_still_read(tmp_path):
    done = run(
        "parse", ROOT / "CMakeLists.txt", tmp_path / "gone", FIXTURES / "relax.OUTCAR", status=2
    )
    assert "CMakeLists.txt: this is not an OUTCAR" in done.stderr
    assert "gone: cannot read" in done.stderr
    assert "-33.158073" in done.stdout


def test_import_of_the_silicon_strain_set(tmp_path):
    sets = json.loads(outside_data("vasp/expected.json").read_text())["stress_strain_sets"]
    run("import", tmp_path / "c", outside_data("vasp/strain_Si"))
    row = dataset(tmp_path / "c")["Si"]
    expected = sets["strain_Si"]["C11_C12_C44_second_piola_stress"]
    assert [row["C11_GPa"], row["C12_GPa"], row["C44_GPa"]] == pytest.approx(expected, abs=0.05)
    assert row["energy_eV_per_atom"] == pytest.approx(-43.3817198 / 8)
    assert (row["engine"], row["runs"]) == ("vasp", 7)
    assert "ENCUT=700" in row["engine_settings"]


def test_import_of_single_runs_is_repeatable(tmp_path):
    files = [FIXTURES / "tensor.OUTCAR", FIXTURES / "vc-relax.out"]
    assert [r["new"] for r in records("import", tmp_path / "c", *files)] == [True, True]
    assert [r["new"] for r in records("import", tmp_path / "c", *files)] == [False, False]
    rows = dataset(tmp_path / "c")
    assert [rows["MoW"][c] for c in ("C11_GPa", "C12_GPa", "C44_GPa")] == pytest.approx(
        [400, 150, 100]
    )
    assert rows["MoW"]["volume_A3_per_atom"] == pytest.approx(13.5)
    assert (rows["Mo"]["engine"], rows["Mo"]["B_GPa"]) == ("espresso", None)
    assert "no_tensor" in rows["Mo"]["flags"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-500], "status is truncated"),
        (lambda text: text.replace(b"ENCUT  =  700.0", b"ENCUT  =  400.0"), "differ"),
    ],
)
def test_import_refuses_a_spoilt_set(tmp_path, edit, message):
    folder = tmp_path / "set"
    folder.mkdir()
    for file in outside_data("vasp/strain_Si").iterdir():
        shutil.copyfile(file, folder / file.name)
    spoilt = folder / "5_strained.OUTCAR.gz"
    spoilt.write_bytes(gzip.compress(edit(gzip.decompress(spoilt.read_bytes()))))
    done = run("import", tmp_path / "c", folder, status=2)
    assert "5_strained" in done.stderr and message in done.stderr
    assert not (tmp_path / "c").exists()
