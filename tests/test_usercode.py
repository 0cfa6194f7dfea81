import os
import py_compile
import random
import sys

import numpy as np
import pytest

from biasvar.errors import StudyError
from biasvar.user_modules import imported_names
from biasvar.usercode import Held, call, load, many_calls, seeded, sources


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/').replace('init', '__init__')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return f"{folder}/model.py:f"


def edit_unnoticeably(path, old, new):
    """Leave bytecode that Python would trust: the edit keeps the file's size and time."""
    py_compile.compile(path)
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_installed_name_is_imported_and_has_no_sources():
    assert load("numpy.linalg.norm") is np.linalg.norm
    assert load("numpy.random:Generator.normal") is np.random.Generator.normal
    assert sources("numpy.linalg.norm") == sources("math.sin") == ()


def test_folders_with_the_same_file_names_do_not_collide(tmp_path):
    model = "import a\ndef f():\n    from b import value\n    return a.value, value"
    path = list(sys.path)
    one, two = (
        load(write(tmp_path / f"study {i}", model=model, a=f"value = {i}", b=f"value = -{i}"))
        for i in (1, 2)
    )
    assert (one(), two(), one()) == ((1, -1), (2, -2), (1, -1))
    assert sys.path == path
    assert not {"a", "b", "model"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))


def test_sources_follow_every_kind_of_import_without_running_it(tmp_path):
    reference = write(
        tmp_path,
        model="import numpy, a\nraise SystemExit\ndef f():\n    from lib import inner",
        a="import model, loose.b as b",
        loose__b="",
        lib__init="",
        lib__inner="from .deep import x\nfrom . import side",
        lib__deep="x = (",
        lib__side="",
        lib__unused="",
        numpy__unused="",
    )
    found = [str(path.relative_to(tmp_path))[:-3] for path in sources(reference)]
    assert found[0] == "model"
    assert sorted(found[1:]) == [
        *["a", "lib/__init__", "lib/deep", "lib/inner", "lib/side", "loose/b"]
    ]


def test_local_packages_and_dataclasses_work(tmp_path):
    model = (
        "from __future__ import annotations\nimport dataclasses, numpy, lib.inner\n"
        "@dataclasses.dataclass\nclass f:\n    x: float = numpy.sqrt(lib.inner.x)"
    )
    files = {"lib__init": "", "lib__inner": "from a import x", "a": "x = 4", "numpy__data": ""}
    assert load(write(tmp_path, model=model, **files))().x == 2


@pytest.mark.parametrize("name", ["numpy", "my model.v2"])
def test_any_file_name_will_do(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("import numpy\nf = numpy.pi")
    assert load(f"{tmp_path}/{name}.py:f") == np.pi


def test_an_edit_is_seen_by_every_file_that_imports_it(tmp_path):
    text = "from a import x\ndef f(): return x"
    references = write(tmp_path, model=text, other=text, a="x = 1"), f"{tmp_path}/other.py:f"
    first = [load(reference) for reference in references]
    assert [load(reference) for reference in references] == first
    edit_unnoticeably(tmp_path / "a.py", "1", "2")
    assert [load(reference)() for reference in references] == [2, 2]


def test_an_import_path_outside_installed_packages_is_followed(tmp_path, monkeypatch):
    files = {"own_lab__init": "", "own_lab__m": "from .a import x", "own_lab__a": "x = 1"}
    reference = write(tmp_path / "study", model="from own_lab.m import x as f")
    write(tmp_path / "src", **files)
    monkeypatch.syspath_prepend(tmp_path / "src")
    assert [path.stem for path in sources("own_lab.m.x")] == ["m", "__init__", "a"]
    assert load("own_lab.m.x") == load(reference) == 1
    edit_unnoticeably(tmp_path / "src/own_lab/a.py", "1", "2")
    assert load(reference) == load("own_lab.m.x") == 2


def test_an_edit_is_seen_in_a_package_without_an_init_file(tmp_path, monkeypatch):
    write(tmp_path, loose_lab__m="from loose_lab import a\nx = a.x", loose_lab__a="x = 1")
    monkeypatch.syspath_prepend(tmp_path)
    assert load("loose_lab.m.x") == 1
    edit_unnoticeably(tmp_path / "loose_lab/a.py", "1", "2")
    assert load("loose_lab.m.x") == 2


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        ("", "{}/modle.py:f", "does not exist; did you mean 'model.py'"),
        ("class MyTree: ...", "{}/model.py:mytree", "did you mean 'MyTree'"),
        ("def truth(): ...", "{}/model.py:truht", "did you mean 'truth'"),
        ("", "{}/model.py", "expected file.py:Name"),
        ("\ndef f(:", "{}/model.py:f", r"SyntaxError: .*model.py, line 2"),
        ("import a", "{}/model.py:f", r"ZeroDivisionError: .*a.py, line 3"),
        ("import absent", "{}/model.py:f", r"No module named 'absent' .*model.py, line 1"),
        ("raise SystemExit(3)", "{}/model.py:f", r"SystemExit: 3 .*line 1"),
        ("", "absent.Model", "no package named 'absent'"),
        ("", "numpy.linalg.nrom", "did you mean 'norm'"),
        ("", "numpy.linalgg.norm", "did you mean 'linalg'"),
    ],
)
def test_errors_name_their_cause(tmp_path, text, reference, message):
    write(tmp_path, model=text, a="\n\n1 / 0")
    with pytest.raises(StudyError, match=message):
        load(reference.format(tmp_path))


def test_a_mended_file_loads(tmp_path):
    with pytest.raises(StudyError):
        load(write(tmp_path, model="from a import f"))
    assert load(write(tmp_path, a="f = 1")) == 1


def test_seeding_repeats_and_leaves_no_trace():
    def draw():
        return random.random(), np.random.normal()  # noqa: NPY002

    with seeded(1):
        expected = draw(), draw()
    with seeded(1):
        first = draw()
        with seeded(2**40):
            assert draw() != first
        assert (first, draw()) == expected


@pytest.mark.parametrize(
    "source",
    [
        "import a\ndef f():\n    import b\ndef g(): ...\n",
        "@one\ndef f():\n    from a import (\n        x,\n    )\nimport b\n@two\nclass C: ...\n",
        'import a, b\ntext = """import c\ndef inside(): ...\n"""\n',
    ],
)
def test_imports_are_found_wherever_they_stand(source):
    assert {name.partition(".")[0] for name in imported_names(source.encode())} == {"a", "b"}


def test_many_calls_draw_as_single_calls_do_and_leave_the_global_generator_alone():
    first, second = (Held(lambda k=k: k + random.random()) for k in (0, 1))
    expected = [k + random.Random(seed).random() for seed in (3, 4) for k in (0, 1)]
    before = random.getstate()
    with many_calls():
        found = [call(each, seed=seed) for seed in (3, 4) for each in (first, second)]
    assert found == expected
    assert random.getstate() == before
