"""Results as users meet them: the tables, with their figures and a readable summary."""

from html import escape
from typing import TYPE_CHECKING, Any

from biasvar.errors import counted
from biasvar.tables.findings import findings
from biasvar.tables.results import ResultTables
from biasvar.tables.words import replicate_noun, study_title

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(ResultTables):
    """What `biasvar.run` and `biasvar.load` return: one study's tables, findings and figures.

    Each table, such as `summary`, `tuned` or `comparison`, is a DataFrame attribute, and is empty
    where it does not apply. docs/results.md gives their columns. Printing shows the findings.

    Attributes
    ----------
    tables : the tables that this study produced, by name.
    manifest : the contents of `study.json`: the study, its scenarios, models, notes and versions.

    Examples
    --------
    >>> results = biasvar.run({"scenario": {"truth": "sin(6*x)", "n": 50}, "models": {"m": "knn"}})
    >>> results.summary.query("metric == 'test_mse'")[["complexity", "estimate", "mcse"]]
    >>> results.figure("decomposition").savefig("decomposition.pdf")
    """

    @property
    def figures(self) -> list[str]:
        """The names of the figures that this study's shape gives."""
        from biasvar.figures.draw import figure_names

        return list(figure_names(self))

    def figure(self, kind: str, **options: Any) -> "Figure":
        """Draw a figure. A notebook shows it, and its `savefig` writes it.

        Parameters
        ----------
        kind : one of `figures`, or any kind that a study file can ask for, such as `lines`.
        options : those of an entry under `figures` in a study file, which docs/figures.md lists:
            `model`, `scenario`, `title`, `colors` and so on. A figure of one panel also takes
            `ax`, the Matplotlib Axes to draw into.

        Examples
        --------
        >>> results.figure("lines", y="test_mse", x="n", hue="model", title="Learning curves")
        """
        from biasvar.figures.draw import draw

        return draw(self, kind, **options)

    def __repr__(self) -> str:
        title, found, contents = self._overview()
        return "\n".join([title, *(f"- {finding}" for finding in found), contents])

    def _repr_html_(self) -> str:
        title, found, contents = self._overview()
        items = "".join(f"<li>{escape(finding)}</li>" for finding in found)
        return (
            # These classes keep a notebook from typesetting `$x$` in a name.
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<b>{escape(title)}</b><ul>{items}</ul><small>{escape(contents)}</small></div>"
        )

    def _overview(self) -> tuple[str, list[str], str]:
        manifest = self.manifest
        title = study_title(manifest)
        if manifest["models"]:
            sizes = [counted(len(manifest["scenarios"]), "scenario")]
            sizes.append(counted(len(manifest["models"]), "model"))
            sizes.append(counted(manifest["replicates"], replicate_noun(manifest)))
            title += f" ({', '.join(sizes)})"
        tables = ", ".join(sorted(self.tables))
        contents = f"Tables: {tables}. `.figures` lists what `.figure(kind)` can draw."
        return title, findings(self), contents
