"""Keeping `report.html` in step with the studies beside it.

The report carries its own record, a comment after its doctype with its key and a digest of the
rest. So it is known for ours even in a folder that was copied without the store.
"""

import hashlib
import re
from pathlib import Path

from biasvar.seeds import digest
from biasvar.workflow.code import Code
from biasvar.workflow.publish import Published, begins, in_the_way, published_studies, set_aside

REPORTING = ("biasvar.report.*",)
MARK = re.compile(rb"<!-- biasvar (\w+) (\w+) -->")


class Report:
    def __init__(self, results: Path) -> None:
        self.path = results / "report.html"
        studies = [Published(folder) for folder in published_studies(results)]
        whole = [study for study in studies if study.intact("tables")]
        self.folders = [study.folder for study in whole]
        records = {study.folder.name: [study.record, study.intact("drawing")] for study in whole}
        self.key = digest(records, Code().digest(REPORTING))

    def current(self) -> bool:
        return not self.folders or self._mark() == (self.key, True)

    def write(self) -> None:
        from biasvar.report import write_report

        partial = self.path.with_name(".report.partial")  # its links are relative to its folder
        try:
            write_report(self.folders, partial)
            page = partial.read_bytes()
            mark = f"><!-- biasvar {self.key} {_digest(page)} -->".encode()
            partial.write_bytes(page.replace(b">", mark, 1))
            key, unedited = self._mark()
            if self.path.exists() and not unedited and not begins(self.path, partial):
                if key is None:
                    raise in_the_way(self.path)
                set_aside(self.path)
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def _mark(self) -> tuple[str | None, bool]:
        """The key that the report was made under, and whether it is as it was written."""
        page = self.path.read_bytes() if self.path.is_file() else b""
        if not (mark := MARK.search(page, 0, 300)):
            return None, False
        return mark[1].decode(), mark[2].decode() == _digest(page.replace(mark[0], b"", 1))


def _digest(page: bytes) -> str:
    return hashlib.sha256(page).hexdigest()[:32]
