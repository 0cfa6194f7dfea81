"""`biasvar init`: a first study to edit."""

import shlex
from pathlib import Path

from biasvar.cli.schema import schema_text
from biasvar.errors import StudyError

STARTER = Path(__file__).with_name("starter")


def init(folder: Path) -> None:
    names = ("first_study.yaml", "my_estimator.py")
    texts = {name: (STARTER / name).read_text(encoding="utf-8") for name in names}
    texts["study.schema.json"] = schema_text()
    if taken := [str(folder / name) for name in texts if (folder / name).exists()]:
        raise StudyError(f"{taken[0]} exists already; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    print(f"Wrote {', '.join(texts)} in {folder}")
    print(f"Next: biasvar run {shlex.quote(str(folder))}")
