"""Study files: read, checked, and resolved into scenarios and models."""

from biasvar.study.reading import read_study, resolve
from biasvar.study.resolved import Case, Model, Study
from biasvar.study.schema import json_schema

__all__ = ["Case", "Model", "Study", "json_schema", "read_study", "resolve"]
