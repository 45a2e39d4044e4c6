"""What Python changed in a world between two ticks, stored at a cost that follows the change.

A patch holds, for each component, the cells that differ, by row; the events that were posted; and a
*change* to the rest of the state. A change is a dict with one of these forms:

    {"is": data}                          it is replaced
    {"keys": {key: change}, "gone": []}   of a dict
    {"length": n, "rows": [], "to": []}   of an array, which is first cut or filled up with zeros
    {"span": [start, stop], "to": []}     of a list or a tuple
    {"fields": change}                    of the data of a `Value`
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...ecs import Component, Event, Snapshot, World
from ...ecs.snapshot import arrays_in
from ...ecs.storage.shared_values import still_used
from ...geometry.values.value import Value, digest, value_from_data, value_to_data
from .codec import Packer, Unpacker, byte_rows, with_values
from .container import MAX_BYTES
from .layout import Layout, fitted_batch, fitted_columns, fitted_values

_PRESENT = "+"  # stands among a component's columns for the mask of those that have it


class Patch(NamedTuple):
    """It stays packed until it is applied, since a recording may have one for every tick."""

    packed: bytes
    shared: list[int]  # the digests of the values that its cells refer to


def patch_between(before: Snapshot, after: Snapshot, world: World) -> Patch:
    """`after` must come from `before` by writes, spawns and the like, with no tick or restore between."""
    old, new = before.state, after.state
    components = {}
    for key in sorted(old["components"].keys() | new["components"].keys()):
        if cells := _changed_cells(old["components"].get(key), new["components"].get(key), key, world):
            components[key] = cells
    waiting = old["events"]["pending"]
    events = {key: batches[len(waiting.get(key, ())) :] for key, batches in new["events"]["pending"].items()}
    with_names = old["entities"]["names"] is not new["entities"]["names"]
    rest = _change(_rest(old, with_names), _rest(new, with_names))
    record = {"components": components, "events": {key: it for key, it in events.items() if it}, "rest": rest}
    cells = [[change["to"] for change in each.values()] for each in components.values()]
    used = still_used(after.shared, arrays_in([cells, events])) if _has_digests(cells, events) else ()
    return Patch(Packer().pack(record), list(used))


def _has_digests(*data: Any) -> bool:
    return any(array.dtype == np.int64 for array in arrays_in(data))


def patched(base: Snapshot, patch: Patch, shared: dict[int, Any], layout: Layout, world: World) -> Snapshot:
    """The patch comes from a file, so it is fitted to today's classes, and restoring the result checks it."""
    record, state = with_values(Unpacker().unpack(patch.packed)), base.state
    values, moved = fitted_values({key: shared[key] for key in patch.shared})
    with_names = bool(record["rest"]) and "names" in record["rest"]["keys"]
    rest = _changed(_rest(state, with_names), record["rest"])
    entities = state["entities"] | {"ids": rest["ids"], "departed": rest["departed"]}
    if with_names:
        named = sorted((int(id), str(name)) for id, name in rest["names"].items())
        ids = np.array([id for id, _ in named], np.int64)
        entities["names"] = type(entities["names"])(ids, tuple(name for _, name in named))
    components = dict(state["components"])
    for key, changes in record["components"].items():
        kind = world.storage.class_named(Component, key)
        columns = _spread(components.get(key), 0, len(rest["ids"]), key, world)
        for name, change in changes.items():
            rows, cells = change["rows"], {name: change["to"]}
            if name != _PRESENT:
                cells = fitted_columns(kind, cells, len(rows), layout["components"][key], moved)
            if name in cells:
                columns[name][rows] = cells[name]
        present = columns.pop(_PRESENT)
        for name in columns.keys() - layout["components"][key].keys():  # fields that the file does not know
            columns[name][~present] = world.storage.store(kind).defaults[name]
        components[key] = {"first": 0, "present": present, "columns": columns}
    pending = dict(state["events"]["pending"])
    for key, batches in record["events"].items():
        event, was = world.storage.class_named(Event, key), layout["events"][key]
        pending[key] = [
            *pending.get(key, ()),
            *(fitted_batch(event, it, was, moved, world) for it in batches),
        ]
    changed = {
        "entities": entities,
        "components": components,
        "events": state["events"] | {"pending": pending},
    }
    changed |= {"epoch": rest["epoch"], "resources": rest["resources"]}
    return Snapshot(state | changed, values, trusted=False)


def _spread(data: dict[str, Any] | None, first: int, stop: int, key: str, world: World) -> dict[str, Any]:
    """A stored component's columns over these rows, with defaults where it has none."""
    kind = world.storage.class_named(Component, key)
    store, columns = world.storage.store(kind), {_PRESENT: np.zeros(stop - first, bool)}
    for name, column in store.columns.items():
        if not kind.ecs_fields[name].transient:
            columns[name] = np.full((stop - first, *column.shape[1:]), store.defaults[name], column.dtype)
    for name, cells in _columns(data).items() if data else ():
        columns[name][data["first"] - first :][: len(cells)] = cells  # type: ignore[index]
    return columns


def _columns(data: dict[str, Any]) -> dict[str, np.ndarray]:
    return data["columns"] | {_PRESENT: data["present"]}


def _changed_cells(old: Any, new: Any, key: str, world: World) -> dict[str, Any]:
    spans = [(data["first"], data["first"] + len(data["present"])) for data in (old, new) if data]
    first, stop = min(spans)[0], max(stop for _, stop in spans)
    if spans == [(first, stop)] * 2:
        old, new = _columns(old), _columns(new)
    else:
        old, new = (_spread(data, first, stop, key, world) for data in (old, new))
    changes = {}
    for name, column in new.items():
        if column.tobytes() != old[name].tobytes():
            rows = _differing_rows(old[name], column)
            changes[name] = {"rows": rows + first, "to": column[rows]}
    return changes


def _differing_rows(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.flatnonzero((byte_rows(old) != byte_rows(new)).any(axis=1)).astype(np.int32)


def _rest(state: dict[str, Any], with_names: bool) -> dict[str, Any]:
    entities = state["entities"]
    rest = {name: state[name] for name in ("epoch", "resources")}
    rest |= {name: entities[name] for name in ("ids", "departed")}
    if with_names:
        rest["names"] = dict(
            zip(map(str, entities["names"].ids.tolist()), entities["names"].names, strict=True)
        )
    return rest


def _resized(array: np.ndarray, length: int) -> np.ndarray:
    resized = np.zeros((length, *array.shape[1:]), array.dtype)
    resized[: len(array)] = array[:length]
    return resized


def _change(old: Any, new: Any) -> dict[str, Any] | None:
    if old is new:
        return None
    if type(old) is not type(new):
        return {"is": new}
    if type(new) is dict:
        keys = {key: _change(old[key], item) if key in old else {"is": item} for key, item in new.items()}
        keys, gone = {key: change for key, change in keys.items() if change}, sorted(old.keys() - new.keys())
        return {"keys": keys, "gone": gone} if keys or gone else None
    if type(new) is np.ndarray:
        if not new.ndim or (old.dtype, old.ndim, old.shape[1:]) != (new.dtype, new.ndim, new.shape[1:]):
            return {"is": new}
        if len(old) == len(new) and old.tobytes() == new.tobytes():
            return None
        rows = _differing_rows(_resized(old, len(new)), new)
        return {"length": len(new), "rows": rows, "to": new[rows]}
    if type(new) in (list, tuple):
        shorter = range(min(len(old), len(new)))
        start = next((k for k in shorter if _change(old[k], new[k])), len(shorter))
        end = next(
            (k for k in shorter[: len(shorter) - start] if _change(old[~k], new[~k])), len(shorter) - start
        )
        if start == len(old) == len(new):
            return None
        return {"span": [start, len(old) - end], "to": list(new[start : len(new) - end])}
    if isinstance(new, Value):
        return None if old == new else {"fields": _change(value_to_data(old), value_to_data(new))}
    return None if (old == new if type(new) in (int, str) else digest(old) == digest(new)) else {"is": new}


def _changed(data: Any, change: dict[str, Any] | None) -> Any:
    if not change:
        return data
    if "is" in change:
        return change["is"]
    if "keys" in change:
        kept = {key: item for key, item in data.items() if key not in change["gone"]}
        return kept | {key: _changed(data.get(key), inner) for key, inner in change["keys"].items()}
    if "span" in change:
        start, stop = change["span"]
        return type(data)([*data[:start], *change["to"], *data[stop:]])
    if "fields" in change:
        return value_from_data(type(data).__name__, _changed(value_to_data(data), change["fields"]))
    if (change["length"] - len(data)) * data[:1].nbytes > MAX_BYTES:
        raise ValueError("a patch makes an array longer than a file may hold")
    array = _resized(data, change["length"])
    if len(change["rows"]):
        array[change["rows"]] = change["to"]
    return array
