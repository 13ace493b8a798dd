"""The filter, which the page and `export --where` must read alike."""

import json
import random
import re

import pytest
from product import records, run, submit
from report_page import IN_ONE_PROCESS, listed, visit

pytestmark = IN_ONE_PROCESS


def elements(row):
    return set(re.findall("[A-Z][a-z]?", row["formula"]))


def above(column, limit):
    return lambda row: row.get(column) is not None and row[column] > limit


def below(column, limit):
    return lambda row: row.get(column) is not None and row[column] < limit


def has(column, value):
    return lambda row: row.get(column) == value


def both(*tests):
    return lambda row: all(test(row) for test in tests)


def opposite(test):
    return lambda row: not test(row)


CASES = {
    "density_g_cm3<12": below("density_g_cm3", 12),
    "e > 300, DENSITY<=15": both(above("E_GPa", 300), below("density_g_cm3", 15)),
    "ρ<12 g/cm³ and B/G>2.2": both(below("density_g_cm3", 12), above("pugh", 2.2)),
    "rho≤12000 kg/m3": below("density_g_cm3", 12),
    "Young’s modulus E (GPa) ≥ 3e2": above("E_GPa", 300),
    "Tm>2900 K": above("Tm_K", 2900),
    "Melting temperature>2700°C": above("Tm_K", 2973.15),
    "σy>1.2GPa HV>450 Hv<9": both(
        above("yield_MPa", 1200), above("hardness_HV", 450), below("Hv_GPa", 9)
    ),
    "HV>9": above("Hv_GPa", 9),
    "B>250 a<3.2 Å": both(above("B_GPa", 250), below("lattice_parameter_A", 3.2)),
    "ΔHmix<−9": below("dH_kJ_mol", -9),
    "omega>5": above("omega", 5),
    "yield_MPa_std<300": below("yield_MPa_std", 300),
    "vec==5.5": has("vec", 5.5),
    "not E>300": opposite(above("E_GPa", 300)),
    "W mo -Re": lambda row: elements(row) & {"W", "Mo", "Re"} == {"W", "Mo"},
    "ta !binary": lambda row: "Ta" in elements(row) and len(elements(row)) == 3,
    "MoNb": has("formula", "MoNb"),
    "W₃Ta": has("formula", "TaW3"),
    "W0.75Ta0.25": has("formula", "TaW3"),
    "formula=monb": has("formula", "MoNb"),
    "AB": has("prototype", "AB"),
    "A3B Nb": lambda row: row["prototype"] == "A3B" and "Nb" in elements(row),
    "stable": has("stable", True),
    "stable=true": has("stable", True),
    "flagged": lambda row: row["flags"] != [],
    "-flagged": has("flags", []),
    "flags=[]": has("flags", []),
    "rejected CALPHAD": both(has("state", "rejected"), has("stage", "calphad")),
    "state!=finished rejected_by=delta": lambda row: "delta" in row["rejected_by"],
    "Built-in potential, not DFT": has("engine", "builtin"),
    "engine!=vasp -DFT single BCC": has("engine", "builtin"),
}
MISTAKES = {
    "stabel": "stable",
    "stiffness>3": "stiffness",
    "densty<10": "density",
    "E": "E>1",
    "E>": "must follow",
    "E>high": "number",
    "E=>200": "no comparison",
    "100<E<200": "100",
    "E>200 K": "is in GPa",
    "Tm>2,000": "000",
    "ΔTf>100 °C": "is in K",
    "Elastic constant>100": "C44_GPa",
    "Mo or W": "every condition",
    "Mo -": "must follow",
    "Fe": "Fe",
    "HfMoNbTaW": "Mo Nb",
    "ABCD": "A3B",
    "Tc>500": "Tc_K",
    "state=finshed": "finished",
    "engine!=vsap": "builtin",
    "stable!=ture": "true",
    "engine>3": "no numbers",
    "constructor": "not understood",
}


@pytest.fixture(scope="module")
def rows(alloys):
    return records("export", alloys, "--all")


@pytest.fixture(scope="module")
def expected(rows):
    """The cases, and those that take their words from this campaign, with the names they keep."""
    flag = next(flag for row in rows for flag in row["flags"])
    reason = next(row["reason"] for row in rows if " " in row["reason"])
    cases = CASES | {
        flag: lambda row: flag in row["flags"],
        f"flags!={flag}": lambda row: flag not in row["flags"],
        f"reason={reason}": has("reason", reason),
        f'reason="{reason}" rejected': has("reason", reason),
    }
    found = {text: {row["name"] for row in rows if test(row)} for text, test in cases.items()}
    assert [text for text, names in found.items() if not 0 < len(names) < len(rows)] == []
    return found


def exported(folder, expression):
    """The names that it keeps, or the message."""
    done = run("export", folder, "--all", "--json", f"--where={expression}", status=None)
    assert done.returncode in (0, 2)
    if done.returncode == 2:
        assert done.stdout == ""
        return done.stderr
    return {json.loads(line)["name"] for line in done.stdout.splitlines()}


def on_page(browser, expressions):
    """The same from the page's own functions, without drawing it each time."""
    program = browser.each("script[type=module]")[0].rpartition("\nstart(")[0]
    each = """const data = JSON.parse(byId("data").textContent);
        Object.assign(schema, data.schema);
        return texts.map((text) => {
          try {
            const terms = filterTerms(text, data.rows);
            return data.rows.filter((row) => meetsAll(terms, row)).map((row) => row.name);
          } catch (error) {
            if (error instanceof FilterError) return error.message;
            throw error;
          }
        });"""
    found = browser.value(f"((texts) => {{ {program}\n{each} }})(arguments[0])", list(expressions))
    answers = (one if isinstance(one, str) else set(one) for one in found)
    return dict(zip(expressions, answers, strict=True))


def test_export_reads_the_cases(alloys, expected):
    assert {text: exported(alloys, text) for text in expected} == expected
    for text, hint in MISTAKES.items():
        said = exported(alloys, text)
        assert isinstance(said, str) and hint in said, text


def test_the_page_reads_the_cases(any_browser, alloys_page, expected):
    visit(any_browser, alloys_page)
    assert on_page(any_browser, expected) == expected
    for text, said in on_page(any_browser, MISTAKES).items():
        assert isinstance(said, str) and MISTAKES[text] in said, text

    any_browser.type("#search", "NbMo")
    assert listed(any_browser) == ["MoNb"] and any_browser.each("#tally") == ["1 of 98"]
    any_browser.paste("#search", "Tm>2700 C -Re")
    assert any_browser.each("#reading") == [
        "Selected: Melting temperature > 2973.15 K; without Re."
    ]
    any_browser.paste("#search", "stabel")
    assert "Did you mean “stable”?" in any_browser.each("#tally")[0]
    assert any_browser.each("#rows, #map", "node.offsetHeight") == [0, 0]
    assert any_browser.messages() == []


def test_the_words_of_the_page_are_understood(browser, alloys_page, rows):
    visit(browser, alloys_page)
    examples = browser.each("#help dt code")
    labels = browser.each("#map-x option", "[node.textContent, node.value]")
    symbols = browser.each("#rows th.number button", "[node.textContent, node.id.slice(5)]")
    stages = browser.each("[data-figure=funnel] [text-anchor=end]:not([font-weight])")[1:]
    words = [*examples, *stages, *browser.each("#rows .name, #flags .name, #state option + *")]
    assert len(examples) > 5 and len(labels) > 20 and len(stages) == 4
    assert [said for said in on_page(browser, words).values() if isinstance(said, str)] == []
    wanted = {}
    for label, column in labels + symbols:
        values = sorted(row[column] for row in rows if row.get(column) is not None)
        median = values[len(values) // 2]
        wanted[f"{label} > {median}"] = {row["name"] for row in rows if above(column, median)(row)}
    assert on_page(browser, wanted) == wanted


def test_random_filters_mean_the_same_to_both(browser, alloys, alloys_page):
    columns = "E e ρ Tm T_m B B/G HV vec atoms ΔSmix state engine flags stable reason name".split()
    signs = "< <= > >= = == != ≥ =<".split()
    values = '2 5.5 12 -3 +2e2 2800 1e999 .3 12x true builtin finished [] "" MoW'.split()
    units = ["", "", "", " K", "K", " GPa", " MPa", " C", " g/cm3", " J/(mol K)", " %"]
    words = "Mo w Re CrW Cr3W AB abc stable flagged rejected binary calphad @refine bcc".split()
    dice = random.Random(19)

    def term():
        if dice.random() < 0.1:
            return dice.choice([*columns, *signs, *values, "and", "not", '"', "[", "!", "-"])
        if dice.random() < 0.5:
            return dice.choice(["", "", "-", "!", "not "]) + dice.choice(words)
        parts = [dice.choice(some) for some in (columns, signs, values)]
        return dice.choice(["", " "]).join(parts) + dice.choice(units)

    texts = {dice.choice([" ", ", "]).join(term() for _ in range(n % 3 + 1)) for n in range(200)}
    visit(browser, alloys_page)
    answers = on_page(browser, sorted(texts))
    for text, answer in answers.items():
        other = exported(alloys, text)
        assert other == answer or type(other) is type(answer) is str, (text, other, answer)
    assert sum(isinstance(answer, set) and len(answer) > 0 for answer in answers.values()) > 25


def test_export_says_why_its_list_is_empty(alloys, rows):
    rejected = [row["name"] for row in rows if row["state"] == "rejected"]
    assert [row["name"] for row in records("export", alloys, "--where", "rejected")] == rejected
    assert "--all adds" in run("export", alloys, "--where", "δ>8").stderr
    assert "No row meets" in run("export", alloys, "--where", "E>9000").stderr
    assert "empty" in run("export", alloys, "--where", " ", status=2).stderr


def test_a_second_stage_is_chosen_in_the_same_words(tmp_path):
    workflow = "candidates: {formulas: [MoNb, MoW, NbTa]}\ncalphad: {engine: none}\n"
    workflow += "sqs: {atoms: 2}\nrefine: {engine: builtin, set: [elastic.strain=0.005]}\n"
    for word in ("stabel", "finished"):
        said = submit(tmp_path / "c", workflow, f"--set=refine.where=[{word}]", status=2).stderr
        assert "refine.where" in said and word in said
    submit(tmp_path / "c", workflow, "--set=refine.where=[ρ<14 g/cm³ -Ta]", "--set=refine.sort=B")
    assert [row["name"] for row in records("export", tmp_path / "c", "--where", "refined")] == [
        "MoNb@refine"
    ]
