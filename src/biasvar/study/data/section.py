"""The `data` section of a study file. Editors show these docstrings, through the schema."""

from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from biasvar.errors import Fault
from biasvar.study.forms import Choice, Either, Many, Section, Text


class DataSection(Section):
    """Your own table, in place of a scenario."""

    example: ClassVar[str] = "{file: cars.csv, target: mpg}"

    file: Text | None = None
    """Delimited text, an Excel workbook (.xlsx) or Parquet."""
    sheet: Text | None = None
    """The name of the workbook's sheet. By default the first that has the target."""
    load: Text | None = None
    """file.py:function that returns a DataFrame, in place of file."""
    table: Text | None = None
    """In a dict, a DataFrame in place of file."""
    target: Text
    features: Either[Text | Many[Text]] | None = None
    """By default, every other column that is not an identifier or a date."""
    task: Choice[Literal["regression", "classification"]] | None = None
    """By default classification if the target is text or has two values."""
    group: bool | Text | None = None
    """Rows with one value of this column stay together in every split. false for none."""
    time: bool | Text | None = None
    """Every split trains on rows that are earlier in this column. false for none."""
    missing: Either[float | Text | list[Either[float | Text]]] | None = None
    """Further codes for a missing cell, such as [-200]."""
    standardize: bool = True
    test: Text | None = None
    """A file of held-out rows."""
    predict: Text | None = None
    """A file of new inputs."""

    @field_validator("group", "time", mode="before")
    @classmethod
    def _one_column(cls, value: Any) -> Any:
        if value is True or isinstance(value, list | dict):
            raise Fault("must be the name of one column, or false for none")
        return value if isinstance(value, bool | str) else str(value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("file", "load", "table")
        if self.sheet is not None and not (self.file or "").lower().endswith((".xlsx", ".xlsm")):
            raise Fault("needs a file that is an Excel workbook (.xlsx)", "sheet")
        return self
