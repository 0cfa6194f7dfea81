"""What a study found, in a few plain sentences. Nothing is declared better within error."""

from biasvar.tables.cautions import cautions
from biasvar.tables.findings.coefficients import coefficients
from biasvar.tables.findings.paths import paths
from biasvar.tables.findings.ranking import ranking
from biasvar.tables.findings.selection import selection
from biasvar.tables.illustrations import illustration_findings
from biasvar.tables.results import Results
from biasvar.tables.verdicts import best_complexities, contests

__all__ = ["findings"]


def findings(results: Results) -> list[str]:
    """Their number does not grow with the number of scenarios or models."""
    manifest = results.manifest
    said = list(illustration_findings(results))
    if results.summary.empty:
        return said
    compared = set()
    for loss in manifest["losses"]:
        held = list(contests(results, loss))
        compared |= {contest.scenario for contest in held}
        said += ranking(results, held, loss)
    best = best_complexities(results)
    if best.empty:
        said.append("No error on new data was measured: add `cv` or a `test` file.")
    # A ranking says all there is to say of a model in which nothing varies.
    unsaid = best.setting.notna() | ~best.scenario.isin(compared)
    said += paths(results, best[unsaid & (best.loss == manifest["tune"]["loss"])])
    return [*said, *selection(results), *coefficients(results), *cautions(results, best)]
