"""Levels and inputs, typed in ways whose meaning is plain, give what the clean file gives."""

import re

import pytest

from polhode.game import InputScript, check_expectations, load_app
from polhode.game.input.script import script_data
from polhode.levels import Level, LevelError
from polhode.systems.render.scene.palette import srgb

CLEAN = """format: 1
settings: {integrator: semi_implicit, gravity: [0, -9.5, 0], sleep: false}
materials:
  wood: {density: 1200}
prefabs:
  ball: {rigid_body: {}, collider: {shape: sphere, radius: 1}}
entities:
  - name: floor
    rigid_body: {kind: static}
    collider: {shape: plane}
  - name: crate
    prefab: ball
    transform: {position: [0, 9, 0]}
    rigid_body:
      kind: dynamic
      lock: [rx]
    collider: {shape: box, size: 2, material: wood}
    appearance: {color: darkred}
  - prefab: ball
    rigid_body: false
    repeat: {count: 2}
  - joint: {kind: ball, b: crate}
expect:
  - {at: 0.1, entity: crate, y: {above: 8}, alive: true}
  - {until: 0.1, event: contact_begin, count: 0}
"""
INPUTS = "- at: 0.5\n  move_x: -1\n- tick: 9\n  tap: jump\n  brake: true\n"
WORDS = r"\b(semi_implicit|static|dynamic|plane|sphere|box|rx|darkred|false|true|contact_begin|jump)\b"
TYPINGS = {
    "capitals": lambda text: re.sub(WORDS, lambda it: it[0].upper(), text),
    "title case": lambda text: re.sub(WORDS, lambda it: it[0].title().replace("_", "-"), text),
    "full stops": lambda text: re.sub(WORDS, r"\1.", text),
    "wide letters": lambda text: re.sub(WORDS, lambda it: "".join(chr(ord(c) + 0xFEE0) for c in it[0]), text),
    "references": lambda text: re.sub(
        r"(prefab|material|b|entity): (\w+)", lambda it: f"{it[1]}: {it[2].title()}", text
    ),
    "quotes": lambda text: re.sub(r"(-?\b[\d.]+\b|true|false)", r'"\1"', text),
    "typeset numbers": lambda text: re.sub(r"-(?=\d)", "−", text).replace("1200", "1_200"),
    "yes and no": lambda text: text.replace("true", "yes").replace("false", "No"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "tabs": lambda text: re.sub(r"(?m)^(  )+", lambda it: "\t" * (len(it[0]) // 2), text),
    "a fence": lambda text: f"```yaml\n{text}```\n",
}


@pytest.mark.parametrize("typing", TYPINGS)
def test_it_loads_as_the_clean_file(typing, tmp_path):
    level = Level(TYPINGS[typing](CLEAN))
    assert level.text != CLEAN and load_app(level).hash() == load_app(Level(CLEAN)).hash()
    assert check_expectations(level) == []
    scripts = []
    for text in (INPUTS, TYPINGS[typing](INPUTS)):
        (tmp_path / "inputs.yaml").write_text(text, encoding="utf-8")
        scripts.append(script_data(InputScript.read(tmp_path / "inputs.yaml")))
    assert scripts[0] == scripts[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x-a: &a {}\nentities:\n  - <<: *a\n    <<: *a", "4:5: the key '<<' is given twice"),
        ("entities: [{rigid_body: {mass: '1,200'}}]", "decimals with a point"),
        ("entities: [{rigid_body: {mass: '010'}}]", "leading zeros"),
        (
            "materials: {ice: {}, ICE: {}}\nentities: [{collider: {shape: plane, material: Ice}}]",
            "unknown material",
        ),
        ("entities: [{appearance: {color: '#ff000080'}}]", "set opacity"),
    ],
)
def test_what_has_two_meanings_is_refused(text, cause):
    with pytest.raises(LevelError, match=cause):
        load_app(Level(text))


def test_css_colours_fill_in_around_the_palette():
    assert {srgb(color) for color in ("red", "Red", "#F00", "#ff0000", "ff0000", "rgb(255, 0, 0)")} == {
        (1, 0, 0)
    }
    assert srgb("Blue") == srgb("#3b74dd") and srgb("dark blue") == srgb("#00008b")
