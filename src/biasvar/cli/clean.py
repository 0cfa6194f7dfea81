"""`biasvar clean`: free stored work. Published results stay."""

from pathlib import Path

from biasvar.workflow.cleaning import clean_store
from biasvar.workflow.costs import size_text
from biasvar.workflow.store import Store


def clean(results: Path, everything: bool, dry_run: bool) -> None:
    sizes = clean_store(Store(results), everything, dry_run)
    if sizes:
        verb = "Would free" if dry_run else "Freed"
        print(f"{verb} {size_text(sum(sizes))} of stored work in {results}")
    else:
        print(f"Nothing to free in {results}")
