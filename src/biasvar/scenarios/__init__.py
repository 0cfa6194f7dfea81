"""How data arise: by simulation from a known truth, or from the user's own table."""

from biasvar.scenarios.dataset import Dataset
from biasvar.scenarios.sample import Sample
from biasvar.scenarios.simulation import Simulation

__all__ = ["Dataset", "Sample", "Scenario", "Simulation"]

Scenario = Simulation | Dataset
