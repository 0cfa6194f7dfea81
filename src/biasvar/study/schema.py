"""The JSON Schema of study files, by which editors complete and check them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from biasvar.methods import METHODS, built_in
from biasvar.study.forms import adapter, settings_of, takes_list, takes_numbers
from biasvar.study.kinds import KINDS
from biasvar.study.reading import StudySection
from biasvar.study.settings import parameters_of

RANGE = {"$ref": "#/$defs/Range"}
FORMULA = {"type": "string", "description": "A formula in n, p and the scenario's params."}


class Generator(GenerateJsonSchema):
    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        """Forms may overlap: a constant truth is both a number and a formula."""
        return {"anyOf": [self.generate_inner(form) for form in schema["choices"].values()]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    """It has the usual spellings only, and cannot see what depends on the data or on other keys."""
    from biasvar.figures.options import FORMATS, figure_schema
    from biasvar.illustrations import ILLUSTRATIONS, illustration
    from biasvar.tables.options import table_schema

    schema = StudySection.model_json_schema(schema_generator=Generator)
    keys, model = schema["properties"], schema["$defs"]["ModelSection"]
    for section in KINDS.values():
        own = section.model_json_schema(schema_generator=Generator)
        schema["$defs"] |= own.pop("$defs") | {section.__name__: own}
    entries = {
        "scenario": {"anyOf": [{"$ref": f"#/$defs/{kind.__name__}"} for kind in KINDS.values()]},
        "figures": figure_schema(),
        "figure_formats": {"enum": list(FORMATS)},
        "tables": table_schema(),
    }
    for key, entry in entries.items():
        keys[key]["anyOf"] = [entry, {"type": "array", "items": entry}]
    keys["illustration"]["anyOf"] = [{"enum": list(ILLUSTRATIONS)}]
    for name in ILLUSTRATIONS:
        for key, hint in settings_of(illustration(name)).items():
            keys.setdefault(key, _setting(hint) | {"description": f"A setting of {name}."})
    model["properties"]["method"]["examples"] = list(METHODS)
    model["allOf"] = [_parameters(name) for name in METHODS]
    return {"$schema": Generator.schema_dialect, **schema, "title": "biasvar study"}


def _setting(hint: Any) -> dict[str, Any]:
    schema = adapter(hint).json_schema()
    return {"anyOf": [schema, schema.get("items", {}), RANGE]} if takes_list(hint) else schema


def _or_formula(hint: Any) -> dict[str, Any]:
    return {"anyOf": [_setting(hint), FORMULA]} if takes_numbers(hint) else _setting(hint)


def _parameters(method: str) -> dict[str, Any]:
    """What one built-in method takes under `vary` and `params`."""
    hints = parameters_of(built_in(method))
    fixed = {key: _or_formula(hint) for key, hint in hints.items()}
    varied = {key: {"if": {"type": "object"}, "then": RANGE} for key in hints}
    keys = {"vary": varied, "params": fixed}
    return {
        "if": {"properties": {"method": {"const": method}}},
        "then": {
            "properties": {
                key: {"properties": each, "additionalProperties": False}
                for key, each in keys.items()
            }
        },
    }
