import os
import shutil

import pytest
from projects import Project

from biasvar.stages import fit as fit_stage
from biasvar.workflow import keys, worker


@pytest.fixture(scope="session")
def server():
    """For the rehearsals of all tests, each of which would otherwise import the libraries."""
    running = worker.Server()
    yield os.environ.pop(worker.ADDRESS)
    running.close()


@pytest.fixture
def project(tmp_path, monkeypatch, server):
    """Jobs run in this process draw one small file for each model, since figures take seconds."""

    def write_figures(results, folder, spread=map):
        folder.mkdir()
        for model in results.manifest["models"]:
            text = f"{results.manifest['title']} {results.summary.estimate.sum()}"
            (folder / f"{model['name']}.svg").write_text(text)

    def write_report(folders, path, kept, spread):
        figures = [file.relative_to(path.parent) for f in folders for file in f.glob("*/*.svg")]
        path.write_text(f"<!doctype html>{' '.join(sorted(map(str, figures)))}" + " " * 500)

    monkeypatch.setattr("biasvar.figures.draw.write_figures", write_figures)
    monkeypatch.setattr("biasvar.tables.export.write_tables", lambda results, folder: None)
    monkeypatch.setattr("biasvar.report.write_report", write_report)
    monkeypatch.setenv(worker.ADDRESS, server)
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture
def fits(monkeypatch):
    """Gives the fits really done since it was last called, as (n, model, start, stop).

    Users' code is cut by its measured time, so its ranges are joined where they meet.
    """
    done, real = set(), fit_stage.fit

    def counted(study, case, tasks, replicates, *rest):
        for task in tasks if len(replicates) > 1 else ():  # one replicate is a rehearsal
            timed = any(other.references for other in fit_stage.tasks(study, case))
            done.add((case.shape.n, task.model.name, replicates.start, replicates.stop, timed))
        return real(study, case, tasks, replicates, *rest)

    def since():
        found = []
        for n, model, start, stop, timed in sorted(done):
            if timed and found and found[-1][:2] == (n, model) and start <= found[-1][3]:
                *_, start, earlier_stop = found.pop()
                stop = max(stop, earlier_stop)
            found.append((n, model, start, stop))
        done.clear()
        return found

    monkeypatch.setattr(fit_stage, "fit", counted)
    return since


@pytest.fixture
def edit_source(tmp_path, monkeypatch):
    """Appends to a file in a copy of biasvar's source, from which the keys are then taken."""
    copy = tmp_path / "source"
    shutil.copytree(keys.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(keys, "PACKAGE", copy)

    def edit(name):
        (copy / name).write_text((copy / name).read_text() + "\nEDITED = True\n")

    return edit
