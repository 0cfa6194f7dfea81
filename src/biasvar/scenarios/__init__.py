"""How data arise: by simulation, or from the user's own table. `base` says what a scenario is."""

from biasvar.scenarios.base import Examples, Scenario, Simulated
from biasvar.scenarios.own_data import OwnData
from biasvar.scenarios.sample import Sample
from biasvar.scenarios.simulation import Simulation

__all__ = ["Examples", "OwnData", "Sample", "Scenario", "Simulated", "Simulation"]
