"""Which entry a name means. Within an `entities` list, the names of that list's own copy come first."""

from __future__ import annotations

import re

from ..schema.outline import Entry, keeps_names

HOLDER = ".."
COPY_NUMBER = re.compile(r"\{ *i *(?:([-+]) *([0-9]{1,9}) *)?\}")


class Names:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._scopes: dict[int | None, dict[str, int]] = {None: {}}  # by the holder's place
        self._roots: dict[int, int] = {}
        for place, entry in enumerate(entries):
            name, holder = entry.local, entry.holder
            while name:
                self._scopes.setdefault(holder, {}).setdefault(name, place)
                if holder is None:
                    break
                name, holder = (
                    name
                    if keeps_names(entries[holder])
                    else entries[holder].local and f"{entries[holder].local}_{name}",
                    entries[holder].holder,
                )

    def numbered(self, name: str, entry: Entry) -> str:
        """With `{i}` and its like replaced, in the nearest repeat."""
        while entry.copy is None and entry.holder is not None:
            entry = self._entries[entry.holder]
        if (copy := entry.copy) is None:
            return name
        return COPY_NUMBER.sub(lambda found: str(copy + int(f"{found[1] or '+'}{found[2] or 0}")), name)

    def visible(self, entry: Entry) -> dict[str, int]:
        """The names that an entry can use, with their places."""
        scope = self._scopes.get(entry.holder, {})
        return scope if entry.holder is None else self.visible(self._entries[entry.holder]) | scope

    def find(self, name: str, entry: Entry, place: int | None = None) -> int | None:
        """The place of the entry that this one calls so. Given its own `place`, its members count too."""
        if name == HOLDER:
            return entry.holder
        holder = entry.holder if place is None else place
        while (found := self._scopes.get(holder, {}).get(name)) is None and holder is not None:
            holder = self._entries[holder].holder
        return found

    def root(self, place: int) -> Entry:
        """Its topmost ancestor within the level, or itself."""
        chain: dict[int, None] = {}
        while place not in self._roots and place not in chain:
            chain[place], entry = None, self._entries[place]
            parent = entry.keys.get("parent")
            found = self.find(self.numbered(str(parent), entry), entry) if parent is not None else None
            place = place if found is None else found
        root = self._roots.get(place, place)
        self._roots.update(dict.fromkeys(chain, root))
        return self._entries[root]
