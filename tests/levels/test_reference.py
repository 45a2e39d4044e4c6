"""The schema and the manual keep up with the components."""

from pathlib import Path

import pytest

from polhode.ecs import App
from polhode.game import GamePlugin
from polhode.levels import bundled_levels, level_schema
from polhode.levels.schema.reference import level_reference
from polhode.levels.yaml.reading import Document


def test_the_manual_has_the_present_reference():
    page = (Path(__file__).parents[2] / "docs/levels.md").read_text(encoding="utf-8")
    current = page.endswith(level_reference(App(GamePlugin())))
    assert current, "run: python tools/level_reference.py"


@pytest.fixture(scope="module")
def validator():
    jsonschema = pytest.importorskip("jsonschema")
    schema = level_schema(App(GamePlugin()))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.mark.parametrize("name", bundled_levels())
def test_the_schema_accepts_the_bundled_levels(name, validator):
    validator.validate(Document.read(bundled_levels()[name]).data)


@pytest.mark.parametrize(
    "entity",
    [
        {"rigid_bdy": {}},
        {"rigid_body": {"mass": -1}},
        {"transform": {"position": [1, 2]}},
        {"collider": {"shape": "sphere", "size": [1, 1, 1]}},
        {"collider": [{"shape": "box", "size": "big"}]},
    ],
)
def test_the_schema_refuses_mistakes(entity, validator):
    assert not validator.is_valid({"entities": [entity]})
