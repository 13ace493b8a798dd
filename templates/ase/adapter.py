"""Serves an ASE calculator to hteflow, with one line of JSON for each question and each answer.

The first question names the calculator. If it asks to `identify` it, the answer tells what decides
its results, and the calculator is never imported. Otherwise every further question is a cell.
"""

import ast
import hashlib
import importlib
import importlib.metadata
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

# What a wrapper script prints before this one starts has no such mark.
MARK = "\nhteflow-answer "
MOST_MODEL_FILES = 1000

Message = dict[str, Any]


class RefusalError(Exception):
    """Its arguments are a cause and a message."""


def with_files(value: Any, name: str, folder: Path, convert: Any) -> Any:
    """The value of the argument `name`, with each path of a model passed through `convert`."""
    if isinstance(value, dict):
        return {key: with_files(item, key, folder, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [with_files(item, name, folder, convert) for item in value]
    if isinstance(value, str) and value:
        path = folder / os.path.expanduser(value)
        is_model = "model" in name.lower() or "checkpoint" in name.lower()
        if os.path.isfile(path) or (is_model and os.path.isdir(path)):
            return convert(path)
    return value


def checksum(path: Path) -> str:
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    if len(files) > MOST_MODEL_FILES:
        raise RefusalError("launch", f"{path} holds over {MOST_MODEL_FILES} files")
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while piece := stream.read(1 << 20):
                total.update(piece)
    return f"sha256:{total.hexdigest()[:16]}"


def installed_version(package: str) -> str:
    """Empty unless an installer has put the package there."""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        names = sorted(set(importlib.metadata.packages_distributions().get(package, [])))
        return " ".join(map(importlib.metadata.version, names))


def add_versions(package: str, versions: dict[str, str]) -> None:
    """A module of the user's own counts by its text, and by the packages that it imports."""
    if package in versions or package in sys.stdlib_module_names:
        return
    spec = importlib.util.find_spec(package)
    if spec is None:
        return
    versions[package] = installed_version(package)
    if versions[package]:
        return
    homes = spec.submodule_search_locations or []
    sources = sorted(file for home in homes for file in Path(home).rglob("*.py"))
    sources = sources or [Path(str(spec.origin))]
    total = hashlib.sha256("".join(map(checksum, sources)).encode())
    versions[package] = f"sha256:{total.hexdigest()[:16]}"
    for source in sources:
        for node in ast.walk(ast.parse(source.read_bytes() if source.suffix == ".py" else "")):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    add_versions(alias.name.split(".")[0], versions)
            elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
                add_versions(node.module.split(".")[0], versions)


def identify(setup: Message) -> Message:
    package = setup["module"].split(".")[0]
    for needed in ("ase", package):
        if importlib.util.find_spec(needed) is None:
            raise RefusalError("launch", f"{sys.executable} has no module '{needed}'")
    versions: dict[str, str] = {}
    add_versions(package, versions)
    arguments = with_files(setup["arguments"], "", Path(setup["folder"]), checksum)
    return {"versions": versions, "arguments": arguments}


def make_calculator(setup: Message) -> Any:
    maker: Any = importlib.import_module(setup["module"])
    for name in setup["callable"].split("."):
        maker = getattr(maker, name)
    calculator = maker(**with_files(setup["arguments"], "", Path(setup["folder"]), str))
    if not hasattr(calculator, "get_forces"):
        raise RefusalError("launch", f"it gave a {type(calculator).__name__}, not a calculator")
    return calculator


def evaluate(calculator: Any, cell: Message) -> Message:
    import numpy
    from ase import Atoms

    atoms: Any = Atoms(cell["symbols"], cell["positions"], cell=cell["cell"], pbc=True)
    atoms.calc = calculator
    offered = getattr(calculator, "implemented_properties", [])
    # A calculator that is asked for the stress finds the rest on the way.
    try:
        stress = atoms.get_stress()
    except NotImplementedError as error:
        if "stress" not in str(error) and "stress" in offered:
            raise
        raise RefusalError("no_stress", "the calculator gives no stress") from error
    forces = atoms.get_forces()
    # With smearing, the forces are the slope of the free energy.
    free = "free_energy" in offered and "free_energy" in getattr(calculator, "results", {})
    found = {"energy": atoms.get_potential_energy(force_consistent=free)}
    found |= {"forces": forces, "stress": stress}
    answer: Message = {}
    for name, shape in (("energy", ()), ("forces", (len(atoms), 3)), ("stress", (6,))):
        values = numpy.asarray(found[name], dtype=float).reshape(shape)
        if not numpy.isfinite(values).all():
            raise RefusalError("not_finite", f"the calculator gave NaN or infinity as its {name}")
        answer[name] = values.tolist()
    return answer


def main() -> None:
    # From here on nothing else, in Python or in C, can reach the two ends of the exchange.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True

    calculator = None
    for question in map(json.loads, questions):
        answer: Message = {}
        try:
            if calculator is not None:
                answer = evaluate(calculator, question)
            else:
                sys.path.append(question["folder"])
                if question["identify"]:
                    answer = identify(question)
                else:
                    calculator = make_calculator(question)
        except RefusalError as refusal:
            answer = dict(zip(("cause", "message"), refusal.args, strict=True))
        except Exception as error:
            traceback.print_exc()
            cause = "launch" if calculator is None else "calculator_error"
            answer = {"cause": cause, "message": f"{type(error).__name__}: {error}"}
        sys.stdout.flush()
        answers.write(f"{MARK}{json.dumps(answer)}\n")
        answers.flush()


if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("the adapter needs Python 3.10 or later")
    main()
