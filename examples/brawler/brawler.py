"""Two players throw bolts at each other, and the first to land five wins. Run it: python brawler.py"""

from pathlib import Path

from polhode.ecs import Component, Entity, Event, Plugin, RigidBody, Stage, Transform
from polhode.game import Input, Outcome, Walker, play
from polhode.levels import spawn_prefab
from polhode.systems import Character, ContactBegin

HERE = Path(__file__).parent


class Fighter(Component):
    score: int = 0


class Bolt(Component):
    thrower: Entity
    until: float


class Noise(Event):
    file: str


def fire(world):
    for fighter in world.query(Fighter):
        if world.resource(Input).pressed("fire", fighter[Walker].player):
            bolt = spawn_prefab(world, "bolt", fighter[Transform].to_world((0, 0, -0.7)))
            bolt[RigidBody].velocity = -16 * fighter[Transform].matrix[:, 2]
            bolt.add(Bolt(fighter, world.time + 1.5))
            world.emit(Noise("zap.wav"))


def score(world):
    for bolt in world.query(Bolt):
        hit = [side for each in world.events(ContactBegin).involving(bolt) for side in (each.a, each.b)]
        thrower, outcome = bolt[Bolt].thrower, world.resource(Outcome)
        for victim in [each for each in world.query(Fighter) if each in hit and each != thrower]:
            victim[Character].jump = 4
            thrower[Fighter].score += 1
            world.emit(Noise("hit.wav"))
            if thrower[Fighter].score == 5 and not outcome.result:
                outcome.result, outcome.reason = "won", f"{thrower.name.title()} wins"
        if hit or world.time > bolt[Bolt].until:
            bolt.despawn()


class Brawler(Plugin):
    def build(self, app):
        app.register(Fighter)
        app.add_system(Stage.GAMEPLAY, fire)
        app.add_system(Stage.EVENTS, score)


def hud(canvas, world):
    points = " : ".join(str(world[name][Fighter].score) for name in ("red", "blue"))
    canvas.text(points, canvas.width / 2, 60, size=56, bold=True, align="center")


if __name__ == "__main__":
    play(HERE / "brawler.yaml", Brawler(), hud=hud, sounds={Noise: lambda noise: HERE / noise.file})
