"""Results as users meet them: the tables, with their figures and a readable summary."""

from html import escape
from typing import TYPE_CHECKING

from biasvar.tables import results as stored
from biasvar.tables.findings import findings
from biasvar.tables.words import counted, replicate_noun, study_title

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(stored.Results):
    """The tables of one study, each a DataFrame attribute, and its figures."""

    @property
    def figures(self) -> list[str]:
        """The names of the figures that this study's shape gives."""
        from biasvar.figures.draw import figure_names

        return list(figure_names(self))

    def figure(self, name: str) -> "Figure":
        """Draw one of `figures`. A notebook shows it, and `savefig` writes it."""
        from biasvar.figures.draw import draw

        return draw(self, name)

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
            sizes = {
                "scenario": len(manifest["scenarios"]),
                "model": len(manifest["models"]),
                replicate_noun(manifest): manifest["replicates"],
            }
            title += f" ({', '.join(counted(size, noun) for noun, size in sizes.items())})"
        tables = ", ".join(sorted(self.tables))
        contents = f"Tables: {tables}. `.figures` lists what `.figure(name)` can draw."
        return title, findings(self), contents
