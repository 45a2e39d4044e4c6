"""The entities of an `entities` list are despawned with the one that holds the list."""

from __future__ import annotations

from typing import ClassVar

from ...ecs import Component, Entity, World


class PrefabMember(Component):
    """It came with `holder`, and goes with it."""

    ecs_key: ClassVar = "polhode.prefab_member"

    holder: Entity

    @classmethod
    def ecs_setup(cls, world: World) -> None:
        store = world.storage.store(cls)

        def despawn_members(entity: Entity) -> None:
            rows = store.rows[store.columns["holder"][store.rows] == entity.id] if store.count else []
            members = [world.storage.entity_at(int(row)) for row in rows]
            for member in reversed(members):
                member.despawn()

        world.storage.before_despawn.append(despawn_members)
