"""The `data` section of a study file. Editors show these docstrings, through the schema."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from biasvar.study.forms import Choice, Either, Many, Section, Text


class DataSection(Section):
    """Your own table, in place of a scenario."""

    example: ClassVar[str] = "{file: cars.csv, target: mpg}"

    file: Text | None = None
    """Delimited text or Parquet."""
    load: Text | None = None
    """file.py:function that returns a DataFrame, in place of file."""
    target: Text
    features: Either[Text | Many[Text]] | None = None
    """By default, every other named column."""
    task: Choice[Literal["regression", "classification"]] | None = None
    """By default classification if the target is text or has two values."""
    standardize: bool = True
    test: Text | None = None
    """A file of held-out rows."""
    predict: Text | None = None
    """A file of new inputs."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("file", "load")
        return self
