"""Users' tables: own data, fixed designs and mixture centres."""

from biasvar.study.data.dataset import read_data
from biasvar.study.data.points import read_centres, read_design

__all__ = ["read_centres", "read_data", "read_design"]
