"""Results change only together with the physics version."""

import json

import pytest

from polhode.systems.state.version import PHYSICS_VERSION


def test_results_are_those_of_this_physics_version(record_tool):
    golden = json.loads(record_tool.GOLDEN.read_text())
    found = {name: record_tool.golden_hash(level) for name, level in record_tool.golden_runs().items()}
    advice = "if the change is meant, raise PHYSICS_VERSION and run `python tools/record.py`"
    assert golden == {"physics_version": PHYSICS_VERSION, "hashes": found}, advice


def test_golden_hashes_change_only_with_the_version(record_tool, tmp_path):
    path = tmp_path / "golden.json"

    def update(version, hashes, unreleased=False):
        path.write_text(json.dumps({"physics_version": version, "hashes": {"a": "1"}}))
        record_tool.update_golden(path, hashes, unreleased=unreleased)
        assert json.loads(path.read_text()) == {"physics_version": PHYSICS_VERSION, "hashes": hashes}

    update(PHYSICS_VERSION, {"a": "1", "new": "2"})
    update(PHYSICS_VERSION - 1, {"a": "2"})
    update(PHYSICS_VERSION, {"a": "2"}, unreleased=True)
    for hashes in ({"a": "2"}, {}):
        with pytest.raises(ValueError, match="has not risen"):
            update(PHYSICS_VERSION, hashes)
        assert json.loads(path.read_text())["hashes"] == {"a": "1"}
