"""The errors that the ECS raises."""

from __future__ import annotations


class InvalidValueError(ValueError):
    """A value was refused, and nothing was changed."""

    def __init__(self, reason: str, owner: str = "", field: str = "", entity: str = "") -> None:
        place = ".".join(filter(None, (owner, field)))
        super().__init__(": ".join(filter(None, (entity, place, reason))))
        self.reason = reason
        """What is wrong with the value."""
        self.owner = owner
        """The name of the component, resource or event class, if known."""
        self.field = field
        """The name of the field, if known."""
        self.entity = entity
        """The entity, in words, if known."""

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), (self.reason, self.owner, self.field, self.entity)


class DeadEntityError(LookupError):
    """A handle was used after its entity was despawned."""
