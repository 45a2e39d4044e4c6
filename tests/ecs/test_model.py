"""Random use of a world, held against plain dicts."""

import copy
import random
from itertools import combinations

import numpy as np
import pytest

from polhode.ecs import App, Component, Stage, Vec3


class Counter(Component):
    value: int = 0


class Caption(Component):
    value: str = ""


class Heading(Component):
    value: Vec3 = (0, 0, 0)


VALUES = {
    Counter: lambda chance: chance.randrange(3),
    Caption: lambda chance: chance.choice(["", "a", "bb"]),
    Heading: lambda chance: [chance.random(), 0.0, -1.0],
}
KINDS = list(VALUES)


class Trial:
    """`model` holds each entity's values by kind."""

    def __init__(self, seed):
        self.app, self.chance = App(), random.Random(seed)
        self.world, self.model, self.handles, self.planned = self.app.world, {}, {}, 0
        self.app.add_system(Stage.GAMEPLAY, lambda _: [self.restructure() for _ in range(self.planned)])

    def restructure(self):
        chance, roll = self.chance, self.chance.random()
        values = {kind: VALUES[kind](chance) for kind in chance.sample(KINDS, chance.randrange(4))}
        components = [kind(value) for kind, value in values.items()]
        if roll < 0.45 or not self.model:
            entity = self.world.spawn(*components)
            assert entity.id not in self.handles
            self.handles[entity.id], self.model[entity.id] = entity, values
            return
        id = chance.choice(list(self.model))
        if roll < 0.65:
            self.handles[id].despawn()
            del self.model[id]
        elif roll < 0.85:
            self.handles[id].add(*components)
            self.model[id] |= values
        else:
            self.handles[id].remove(*values)
            self.model[id] = {kind: value for kind, value in self.model[id].items() if kind not in values}

    def restructure_in_a_tick(self):
        self.planned = self.chance.randrange(12)
        self.app.tick()

    def write(self):
        kind = self.chance.choice(KINDS)
        found = self.world.query(kind)
        found = found.where(np.array([self.chance.random() < 0.7 for _ in found], bool))
        values, way = [VALUES[kind](self.chance) for _ in found], self.chance.randrange(3)
        if way == 0 and values:
            found[kind].value = values
        for place, (entity, value) in enumerate(zip(found, values, strict=True)):
            self.model[entity.id][kind] = value
            if way == 1:
                entity[kind].value = value
            elif way == 2:
                found[kind].value[place] = value

    def compare(self):
        assert len(self.world) == len(self.model)
        assert {id for id, entity in self.handles.items() if entity.alive} == set(self.model)
        in_order = [entity.id for entity in self.world]
        for wanted in [(kind,) for kind in KINDS] + list(combinations(KINDS, 2)):
            for without in ((), Caption):
                found = self.world.query(*wanted, without=without)
                ids = [id for id in in_order if self.model[id].keys() >= set(wanted)]
                ids = [id for id in ids if without not in self.model[id]]
                assert found.ids.tolist() == ids
                assert found[wanted[0]].value.tolist() == [self.model[id][wanted[0]] for id in ids]


@pytest.mark.parametrize("seed", range(4))
def test_a_world_behaves_as_dicts_do_through_ticks_and_restores(seed):
    trial, saves, most = Trial(seed), [], 0
    for step in range(300):
        trial.chance.choice([trial.restructure, trial.restructure_in_a_tick, trial.write])()
        most = max(most, len(trial.world))
        if step % 20 == 0:
            saves.append((trial.app.snapshot(), copy.deepcopy(trial.model), dict(trial.handles)))
        if step % 70 == 69:
            snapshot, model, handles = trial.chance.choice(saves[-3:])
            trial.app.restore(snapshot)
            trial.model, trial.handles = copy.deepcopy(model), dict(handles)
            assert trial.app.hash() == snapshot.hash
        trial.compare()
    assert most > 64  # so the columns have had to grow
    fresh = App()
    fresh.restore(trial.app.snapshot())
    assert fresh.hash() == trial.app.hash() and fresh.world.spawn().id == trial.world.spawn().id
