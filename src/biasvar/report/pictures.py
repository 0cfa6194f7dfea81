"""A study's figures, ready to embed."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from PIL import Image

from biasvar.tables.results import damaged

MEDIA = {"svg": "image/svg+xml", "png": "image/png"}


def pictures(folder: Path) -> list[dict[str, Any]]:
    """Each entry of `captions.json`, with its image and the files of its `data`."""
    listing = folder / "captions.json"
    if not listing.is_file():
        return []
    try:
        return [
            entry
            | embedded(folder, entry["name"])
            | {"data": [f"{table}.parquet" for table in entry["tables"]]}
            for entry in json.loads(listing.read_bytes())
        ]
    except (OSError, ValueError) as error:
        raise damaged(folder, error) from error


def embedded(folder: Path, name: str) -> dict[str, Any]:
    """The smaller of a figure's image files, and its width, by which all get the same text size."""
    suffix = min(MEDIA, key=lambda suffix: (folder / f"{name}.{suffix}").stat().st_size)
    content = (folder / f"{name}.{suffix}").read_bytes()
    with Image.open(folder / f"{name}.png") as image:
        inches = image.width / image.info["dpi"][0]
    return {
        "source": f"data:{MEDIA[suffix]};base64,{b64encode(content).decode()}",
        "inches": round(inches, 2),
    }
