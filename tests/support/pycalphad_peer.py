"""pycalphad as an independent solver, for the tests and the benchmark."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
import pycalphad
from pycalphad import variables as v
from pycalphad.codegen.phase_record_factory import PhaseRecordFactory
from pycalphad.core.utils import filter_phases, instantiate_models, unpack_species

DATABASES = Path(pycalphad.__file__).parent / "tests" / "databases"


def read(path: Path) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return pycalphad.Database(str(path))


class System:
    """Some elements of a database, with pycalphad's models built once."""

    def __init__(self, database: Any, elements: Sequence[str], phases: Sequence[str] = ()):
        self.database = database
        self.elements = [element.upper() for element in elements]
        self.components = [*self.elements, "VA"]
        species = unpack_species(database, self.components)
        self.phases = filter_phases(database, species, list(phases) or None)
        with warnings.catch_warnings(action="ignore"):
            self.models = instantiate_models(database, self.components, self.phases)
        self.records = PhaseRecordFactory(database, self.components, {v.N, v.P, v.T}, self.models)

    def gibbs(self, amounts: Sequence[int], temperatures: Sequence[float]) -> list[float]:
        """J/mol at each temperature; NaN where pycalphad finds no equilibrium."""
        conditions = {v.N: 1, v.P: 101325, v.T: list(temperatures)}
        for element, amount in zip(self.elements[1:], amounts[1:], strict=True):
            conditions[v.X(element)] = amount / sum(amounts)
        found = pycalphad.equilibrium(
            self.database,
            self.components,
            self.phases,
            conditions,
            model=self.models,
            phase_records=self.records,
            to_xarray=False,
        )
        return [float(value) for value in found.GM.ravel()]

    def gibbs_of(self, phase: dict[str, Any], temperature: float) -> float:
        """pycalphad's energy, in J/mol, of a phase just as `hteflow equilibrium` reports it."""
        name = phase.get("model", phase["name"])
        composition = {element.upper(): x for element, x in phase["composition"].items()}
        sites = phase.get("site_fractions", [composition])
        point = [
            sites[y.sublattice_index][y.species.name] if y.sublattice_index < len(sites) else 1.0
            for y in self.models[name].site_fractions
        ]
        found = pycalphad.calculate(
            self.database,
            self.components,
            name,
            T=temperature,
            P=101325,
            N=1,
            points=numpy.array([point]),
            model=self.models,
            phase_records=self.records,
            to_xarray=False,
        )
        return float(found.GM.item())
