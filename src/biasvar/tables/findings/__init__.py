"""What a study found, in a few plain sentences. Nothing is declared better within error."""

from biasvar.tables.cautions import cautions, few_points, lost_fits
from biasvar.tables.findings.coefficients import coefficients
from biasvar.tables.findings.models import further_metrics, models, wild_after_tuning
from biasvar.tables.findings.own_data import baseline, nesting
from biasvar.tables.findings.ranking import ranking
from biasvar.tables.findings.selection import commonest_choices, optimism, selection
from biasvar.tables.illustrations import illustration_findings
from biasvar.tables.paths import best_complexities
from biasvar.tables.results import ResultTables
from biasvar.tables.shown import without_residue
from biasvar.tables.verdicts import contests, short_of_points


def findings(results: ResultTables, most: int | None = None) -> list[str]:
    """What changes the meaning of the results, then the `most` weightiest findings, or all.

    Their number does not grow with the number of scenarios or models.
    """
    first = [*results.manifest["cautions"], *few_points(results)]
    return [*first, *by_weight(without_residue(results))[:most]]


def by_weight(results: ResultTables) -> list[str]:
    manifest = results.manifest
    verdicts = list(illustration_findings(results))
    if results.summary.empty:
        return verdicts
    compared = set()
    for loss in manifest["losses"]:
        held = list(contests(results, loss))
        compared |= {contest.scenario for contest in held}
        if manifest["simulated"]:
            verdicts += ranking(results, held, loss)
        else:
            verdicts += baseline(results, loss, list(ranking(results, held, loss)))
    best = best_complexities(results)
    tuning = best[best.loss == manifest["tune"]["loss"]]
    # A verdict says all there is to say of a model in which nothing varies.
    errors = list(models(results, tuning[tuning.setting.notna() | ~tuning.scenario.isin(compared)]))
    if best.empty:
        errors.append("No error on new data was measured: add `cv` or a `test` file.")
    inference = list(coefficients(results))
    # A simulation with one scenario and nothing to vary is there for its coefficients.
    inference_first = manifest["simulated"] and len(manifest["scenarios"]) == 1
    body = inference + errors if inference_first else errors + inference
    headline, rest = (verdicts, body) if verdicts else (body[:1], body[1:])
    return [
        *headline,
        *lost_fits(results),  # these qualify the headline, so they follow it at once
        *rest,
        *wild_after_tuning(results, {*compared, *short_of_points(manifest)}),
        *optimism(results),
        *nesting(results),
        *commonest_choices(results),
        *further_metrics(results, tuning),
        *selection(results),
        *cautions(results, best),
    ]
