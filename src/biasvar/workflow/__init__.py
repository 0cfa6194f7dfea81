"""What stands between the pure stages and Snakemake.

`plan` compares each study's `keys` with the `store`, and lists the missing work in one of the
`orders`. Snakemake starts the `jobs`, the last of which `publish` the results. `pipeline` is all
that the Snakefile sees.
"""

from pathlib import Path


def shipped(name: str) -> Path:
    """The Snakefile, a profile or the studies: inside a wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "shipped" / name
    return inside if inside.exists() else package.parents[1] / name
