"""What a study found, in a few plain sentences. Nothing is declared better within error."""

from biasvar.tables.cautions import cautions, failures
from biasvar.tables.findings.coefficients import coefficients
from biasvar.tables.findings.paths import paths, selection
from biasvar.tables.findings.ranking import ranking
from biasvar.tables.illustrations import illustration_findings
from biasvar.tables.results import ResultTables
from biasvar.tables.verdicts import best_complexities, contests, without_residue


def findings(results: ResultTables) -> list[str]:
    """The weightiest first. Their number does not grow with the number of scenarios or models."""
    manifest, results = results.manifest, without_residue(results)
    said = list(illustration_findings(results))
    if results.summary.empty:
        return said
    compared = set()
    for loss in manifest["losses"]:
        held = list(contests(results, loss))
        compared |= {contest.scenario for contest in held}
        said += ranking(results, held, loss)
    best = best_complexities(results)
    # A ranking says all there is to say of a model in which nothing varies.
    unsaid = best.setting.notna() | ~best.scenario.isin(compared)
    errors = list(paths(results, best[unsaid & (best.loss == manifest["tune"]["loss"])]))
    if best.empty:
        errors.append("No error on new data was measured: add `cv` or a `test` file.")
    inference = list(coefficients(results))
    # A simulation with one scenario and nothing to vary is there for its coefficients.
    inference_first = manifest["simulated"] and len(manifest["scenarios"]) == 1
    body = inference + errors if inference_first else errors + inference
    # Failures qualify the headline, so they follow it at once.
    headline, rest = (said, body) if said else (body[:1], body[1:])
    return [*headline, *failures(results), *rest, *selection(results), *cautions(results, best)]
