"""`biasvar replay`: one replicate, in the foreground."""

from pathlib import Path

from biasvar.errors import StudyError
from biasvar.stages.replay import replay as refit
from biasvar.study import read_study
from biasvar.workflow.plan import study_files


def replay(study: Path, scenario: str | None, model: str | None, replicate: int) -> None:
    file = only([str(file) for file in study_files(study)], "name one study file")
    resolved = read_study(file)
    if not resolved.cases:
        raise StudyError(f"{file} is an illustration, so it has no replicate to refit")
    scenario = scenario or only([case.label for case in resolved.cases], "give --scenario")
    models = [m.name for case in resolved.cases if case.label == scenario for m in case.models]
    model = model or (only(models, "give --model") if models else "")
    print(refit(resolved, scenario, model, replicate).to_string(index=False))


def only(choices: list[str], advice: str) -> str:
    if len(choices) > 1:
        listed = ", ".join(map(repr, choices[:20])) + ", …" * (len(choices) > 20)
        raise StudyError(f"{advice}: {listed}")
    return choices[0]
