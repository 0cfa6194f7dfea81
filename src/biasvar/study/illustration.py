"""An illustration, whose settings stand at the top level of the study."""

from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

from biasvar.study.faults import Fault, at, choose, known_keys, lowered
from biasvar.study.sections import StudySection
from biasvar.study.settings import construct, setting, settings_of

if TYPE_CHECKING:
    from biasvar.illustrations import Illustration


def split_illustration(
    document: dict[str, Any],
) -> tuple[dict[str, Any], "Illustration | None", dict[str, Any]]:
    """The rest of the study, its illustration, and the settings that only the latter has."""
    name = next((value for key, value in document.items() if lowered(key) == "illustration"), None)
    if name is None:
        return document, None, {}
    from biasvar.illustrations import ILLUSTRATIONS, illustration

    with at("illustration"):
        name = choose(name, ILLUSTRATIONS, "illustration")
    kind, common = illustration(name), StudySection.spellings()
    hints = settings_of(kind)
    given = known_keys(document, [*common, *hints]) | {"illustration": name}
    settings = {}
    for field in fields(kind):
        if given.get(field.name) is not None:
            with at(field.name):
                settings[field.name] = setting(given[field.name], hints[field.name])
        elif field.default is MISSING and field.default_factory is MISSING:
            raise Fault(f"is required by {name}", field.name)
    with at("illustration"):
        made = construct(kind, **settings)
    own = {key: getattr(made, key) for key in hints if key not in common}
    return {key: value for key, value in given.items() if key in common}, made, own
