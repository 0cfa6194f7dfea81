"""A study's figures, made small enough to embed in a page that can be mailed."""

import json
import re
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from biasvar.tables.results import damaged

# Bytes. Measured on the shipped figures: a larger SVG, once shrunk, outweighs its WebP.
DENSE = 130_000
SVG = "http://www.w3.org/2000/svg"
LINK = "{http://www.w3.org/1999/xlink}href"
SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")  # past a hundredth of a point
SPARE_SPACES = re.compile(r"\s*([MLQCz])\s*")


class Picture(NamedTuple):
    source: str  # a data URL
    inches: float  # its width, by which all figures get the same size of text
    ratio: float  # width over height


def figures(folder: Path) -> list[dict[str, Any]]:
    """Each entry of `captions.json`, with its `picture`."""
    listing = folder / "captions.json"
    if not listing.is_file():
        return []
    try:
        entries = json.loads(listing.read_bytes())
        return [entry | {"picture": picture(folder, entry["name"])} for entry in entries]
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise damaged(folder, error) from error


def picture(folder: Path, name: str) -> Picture | None:
    """The SVG, which stays sharp, unless it is dense and there is a PNG. A PDF cannot be shown."""
    svg, png = folder / f"{name}.svg", folder / f"{name}.png"
    if svg.is_file() and (svg.stat().st_size < DENSE or not png.is_file()):
        return vector(svg)
    return raster(png) if png.is_file() else None


def raster(file: Path) -> Picture:
    from PIL import Image, WebPImagePlugin  # noqa: F401  (or saving would load every format)

    webp = BytesIO()
    with Image.open(file) as image:
        image.save(webp, "webp", quality=70, method=2)
        inches, ratio = image.width / image.info["dpi"][0], image.width / image.height
    return Picture(data_url("image/webp", webp.getvalue()), inches, ratio)


def vector(file: Path) -> Picture:
    """The same drawing without idle names, digits and spaces, and with each style written once."""
    text = file.read_text(encoding="utf-8")
    root, used = ElementTree.fromstring(text), set(re.findall(r"#([^\s\"')]+)", text))
    classes: dict[str, str] = {}
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        attributes = element.attrib
        if attributes.get("id") not in used:
            attributes.pop("id", None)
        if attributes.get("transform", "").startswith("rotate(-0 "):
            del attributes["transform"]
        if LINK in attributes:
            attributes["href"] = attributes.pop(LINK)
        if "style" in attributes:
            attributes["class"] = classes.setdefault(attributes.pop("style"), f"s{len(classes)}")
        for key in ("d", "x", "y"):
            if key in attributes:
                attributes[key] = SPARE_SPACES.sub(r"\1", SPARE_DIGITS.sub("", attributes[key]))
    prune(root)
    sheet = ElementTree.SubElement(root, "style")
    sheet.text = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    root.set("xmlns", SVG)
    width, height = map(float, root.attrib["viewBox"].split()[2:])
    content = ElementTree.tostring(root, encoding="unicode").encode()
    return Picture(data_url("image/svg+xml", content), width / 72, width / height)


def prune(parent: ElementTree.Element) -> None:
    """Drop metadata, indentation and groups that set nothing. Text is left as it is."""
    kept: list[ElementTree.Element] = []
    for child in parent:
        child.tail = None
        if child.tag not in ("text", "style"):
            child.text = None
            prune(child)
        if child.tag == "g" and not child.attrib:
            kept.extend(child)
        elif child.tag != "metadata":
            kept.append(child)
    parent[:] = kept


def data_url(media: str, content: bytes) -> str:
    return f"data:{media};base64,{b64encode(content).decode()}"
