"""Reads pairs from db/refractory10.tdb, takes them out, and writes estimates into it."""

import re
from itertools import combinations

from recipe import COMPOUNDS, SOLUTIONS, T_STAR_K, Estimate, Line, partner

ELEMENTS = ("Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr")
ESTIMATED = ("Hf-Re", "Re-V")
PARAMETER = re.compile(r"^ PARAMETER \w+\((\w+),([^;]+);(\d)\) 298.15 ([^;]+);[^!]+!\n", re.M)
# Keeps a Laves phase at its ideal composition, as for W2Zr.
ANTISITE_J = 200000


def interactions(tdb: str) -> dict[str, list[float]]:
    """L0(T*) of the SOLUTIONS, for each pair that is assessed."""
    pairs = ("-".join(pair) for pair in combinations(ELEMENTS, 2))
    found = {pair: [0.0] * len(SOLUTIONS) for pair in pairs if pair not in ESTIMATED}
    for phase, array, order, formula in PARAMETER.findall(tdb):
        pair = array.removesuffix(":VA").replace(",", "-").title()
        if phase in SOLUTIONS and order == "0" and pair in found:
            terms = re.findall(r"([-+][\d.]+)(\*T)?", formula)
            value = sum(float(number) * (T_STAR_K if times_T else 1) for number, times_T in terms)
            found[pair][SOLUTIONS.index(phase)] = value
    return found


def pure(element: str) -> str:
    return "GHSER" + element.upper() * (2 // len(element))


def parameter(name: str, formula: str, key: str, order: int = 0) -> str:
    line = f" PARAMETER G({name};{order}) 298.15 {formula}"
    end = f"; 6000 N {key} !\n"
    return line + ("\n     " if len(line + end) > 78 else "") + end


def without_pair(tdb: str, pair: str) -> str:
    """The pair then mixes ideally and forms no compound."""
    both = set(pair.upper().split("-"))

    def elements_in(array: str) -> set[str]:
        return set(re.findall(r"[A-Z]+", array)) - {"VA"}

    constituents = re.findall(r"CONSTITUENT (\w+) (\S+)", tdb)
    own_phases = [phase for phase, array in constituents if elements_in(array) == both]

    def replacement(statement: re.Match) -> str:
        phase, array = statement[1], statement[2]
        if phase in own_phases:
            return ""
        if elements_in(array) != both or "DEFAULT" in statement[0]:
            return statement[0]
        if "," in array:
            return ""
        # An end member of a Laves phase that other pairs share.
        a, b = array.split(":")
        return parameter(f"{phase},{array}", f"+2*{pure(a)}+{pure(b)}+75000", "DEFAULT")

    for phase in own_phases:
        tdb = re.sub(rf"^ (PHASE|CONSTITUENT) {phase} .*\n", "", tdb, flags=re.M)
    tdb = re.sub(rf"^\$ ---- {pair.upper()}:.*\n", "", tdb, flags=re.M)
    return PARAMETER.sub(replacement, tdb)


def statements_for(pair: str, estimate: Estimate) -> str:
    lines, mixed = estimate.lines, pair.upper().replace("-", ",")
    x, key = partner(pair).upper(), pair.upper().replace("-", "")
    text = f"$ ---- {pair.upper()}: an estimate, written by tools/estimate-pairs\n"

    def linear(line: Line, atoms: int = 1) -> str:
        return f"{atoms * round(line.enthalpy, -1):+.0f}{atoms * round(line.slope, 2):+.2f}*T"

    for phase in SOLUTIONS:
        array = mixed + ("" if phase == "LIQUID" else ":VA")
        text += parameter(f"{phase},{array}", linear(lines[phase]), key)
        L1 = estimate.asymmetry[phase] * (1 if pair.startswith("Re") else -1)
        text += parameter(f"{phase},{array}", f"{round(L1, -1):+.0f}", key, order=1)
    for compound in (name for name in COMPOUNDS if name in lines):
        m, n = COMPOUNDS[compound]
        phase = "C14_LAVES" if compound == "Re2X" else f"RE{m}{x}{n}"
        if phase == "C14_LAVES":
            for array in (f"{mixed}:{x}", f"RE:{mixed}"):
                text += parameter(f"{phase},{array}", f"+{ANTISITE_J}", key)
        else:
            text += f" PHASE {phase} % 2 {m} {n} !\n CONSTITUENT {phase} :RE:{x}: !\n"
        formula = f"+{m}*{pure('Re')}+{n}*{pure(x)}\n     {linear(lines[compound], m + n)}"
        text += f" PARAMETER G({phase},RE:{x};0) 298.15 {formula}; 6000 N {key} !\n"
    return text


def with_estimate(tdb: str, pair: str, estimate: Estimate) -> str:
    tdb = without_pair(tdb, pair)
    if "Re2X" in estimate.lines:
        laves = ("C14_LAVES", f"RE:{partner(pair).upper()}")
        tdb = PARAMETER.sub(lambda found: "" if found.group(1, 2) == laves else found[0], tdb)
    end = tdb.index(" LIST_OF_REFERENCES")
    return tdb[:end] + statements_for(pair, estimate) + tdb[end:]
