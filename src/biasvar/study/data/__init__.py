"""Users' tables: own data, fixed designs and mixture centres."""

from biasvar.study.data.scenarios import read_centres, read_data, read_design

__all__ = ["read_centres", "read_data", "read_design"]
