"""Arrays that write through to the world, with every write checked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ..fields.declaration import Field
    from .views import View


_VIEW, _FIELD, _VALUES, _REVISION = range(4)  # of a source, which is a list since every read makes one


class LiveArray(np.ndarray):
    """A field's values as they were when it was read; later ticks do not change them.

    Assigning to its items, or `+=` and the like, writes to the world, also through slices. It is marked
    read-only, so that any other way of changing it raises instead of being lost. Copies are ordinary.
    """

    __slots__ = ("_source",)
    _source: list[Any] | None

    @classmethod
    def of(cls, view: View, field: Field, values: np.ndarray) -> LiveArray:
        array = values.view(cls)
        array.setflags(False)  # type: ignore[call-arg]  # by keyword it takes twice as long
        array._source = [view, field, values, view.world.storage.revision]
        return array

    def __array_finalize__(self, parent: Any) -> None:
        self._source = parent._source if type(parent) is LiveArray else None

    def is_current(self, view: View, field: Field) -> bool:
        """Whether this is the whole of that field, and equal to what the world holds."""
        source = self._source
        if (
            source is None
            or source[_VIEW] is not view
            or source[_FIELD] is not field
            or field.set is not None
        ):
            return False
        values = source[_VALUES]
        whole = self.base is values and self.strides == values.strides and self.shape == values.shape
        return whole and source[_REVISION] == view.world.storage.revision

    @contextmanager
    def _editing(self) -> Iterator[np.ndarray]:
        plain, source = self.view(np.ndarray), self._source
        if source is None or not np.may_share_memory(plain, source[_VALUES]):
            if not plain.size:  # it shares no memory with anything
                plain = plain.copy()
            yield plain
            return
        view, field, values, revision = source
        if revision != view.world.storage.revision:
            values[...] = view.read(field)
        plain.setflags(write=True)
        before = values.copy() if field.set is not None or field.optional else None
        try:
            yield plain
            if before is None:
                view.write(field, values)
            else:
                view.write_edited(field, before, values)
        except BaseException:
            values[...] = view.read(field)
            raise
        if field.set is None and not field.kind.normalizes:
            source[_REVISION] = view.world.storage.revision

    def __setitem__(self, key: Any, value: Any) -> None:  # type: ignore[override]
        with self._editing() as plain:
            plain[key] = value

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        operands = [x.view(np.ndarray) if isinstance(x, LiveArray) else x for x in inputs]
        target = inputs[0] if method == "at" else options.get("out", (None,))[0]
        if not isinstance(target, LiveArray):
            return getattr(ufunc, method)(*operands, **options)
        with target._editing() as plain:
            if method == "at":
                return ufunc.at(plain, *operands[1:])
            getattr(ufunc, method)(*operands, **options | {"out": (plain,)})
        return target

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce__(self) -> Any:
        return np.array(self).__reduce__()
