"""The manual's examples run as they are written, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import biasvar

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
FILE = re.compile(r"# (\w+\.(?:py|yaml))\n")


def follow(page, folder, monkeypatch):
    """Save each block that opens with a file's name, run the others, and run every study."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names, ran = {}, []
    for language, text in BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if named := FILE.match(text):
            (folder / named[1]).write_text(text, encoding="utf-8")
        if language == "yaml":
            (folder / "example.yaml").write_text(text, encoding="utf-8")
            results = biasvar.run(folder / "example.yaml")
            assert results.failures.empty
            assert len(results.summary) or results.manifest["illustration"]
        elif language == "python" and not named:
            exec(text, names)
        elif language == "sh":
            subprocess.run(["sh", "-ec", text], check=True)
        ran.append(language)
    return ran


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param("first-study.md", "sh", marks=pytest.mark.slow),
        ("plug-ins.md", "yaml"),
        ("other-tools.md", "python"),
        ("study-files.md", "yaml"),
        ("python.md", "python"),
        pytest.param("sparse-regression.md", "yaml", marks=pytest.mark.slow),
        pytest.param("trees.md", "yaml", marks=pytest.mark.slow),
    ],
)
def test_examples_run(page, language, tmp_path, monkeypatch):
    assert language in follow(page, tmp_path, monkeypatch)


def test_a_researcher_gets_a_result_in_under_sixty_lines(tmp_path, monkeypatch, capsys):
    assert follow("own-simulation.md", tmp_path, monkeypatch) == ["python", "yaml", "python"]
    written = [path.read_text().splitlines() for path in tmp_path.glob("trimmed.*")]
    assert sum(map(len, written)) < 60
    share, ridge, trimmed = map(float, capsys.readouterr().out.splitlines()[-1].split())
    assert share == 0.2
    assert trimmed < ridge


def test_the_own_data_example_runs(tmp_path, monkeypatch):
    rows = (f"{40 - i % 17},{60 + i},{2000 + i * i},{('US', 'Japan')[i % 2]}" for i in range(40))
    for name in ("cars.csv", "new_cars.csv"):
        (tmp_path / name).write_text(
            "mpg,horsepower,weight,origin\n" + "\n".join(rows := list(rows))
        )
    assert "yaml" in follow("own-data.md", tmp_path, monkeypatch)


def test_the_readme_s_study_runs(tmp_path):
    [study] = [text for kind, text in BLOCK.findall(PAGES[0].read_text("utf-8")) if kind == "yaml"]
    (tmp_path / "mine.yaml").write_text(study, encoding="utf-8")
    assert len(biasvar.run(tmp_path / "mine.yaml").comparison)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
