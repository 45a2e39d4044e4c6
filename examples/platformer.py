"""A platformer drawn with pygame's sprites, and no OpenGL. The arrows run, Space jumps, and Z rewinds."""

import math

import pygame

from polhode.ecs import Transform
from polhode.game import Controls, Rewind, facts, load_app
from polhode.levels import Level
from polhode.systems import Collider
from polhode.systems.render import Appearance, ChangeTracker

LEVEL = """
settings: {dimensions: 2, gravity: [0, -20]}
prefabs:
  ledge: {collider: {shape: box, size: [3, 0.5]}, appearance: {color: olivedrab}}
  coin: {pickup: {}, collider: {shape: circle, radius: 0.25, sensor: true}, appearance: {color: gold}}
entities:
  - {name: hero, transform: {position: [-7, 1]}, walker: {jump: 10}, character: {height: 1},
     appearance: {color: tomato}}
  - {prefab: ledge, transform: {position: [-9, 0]}, repeat: {count: 7, step: [3, 0]}}
  - {prefab: ledge, transform: {position: [-2, 2]}, repeat: {count: 3, step: [4, 1.8]}}
  - {prefab: coin, transform: {position: [-2, 3]}, repeat: {count: 3, step: [4, 1.8]}}
  - {transform: {position: [2, 0.7]}, repeat: {count: 3, step: [0, 0.8]}, rigid_body: {mass: 5},
     collider: {shape: box, size: 0.8}, appearance: {color: peru}}
"""
SCALE = 48  # pixels in a metre


class Thing(pygame.sprite.Sprite):
    """A game would load its picture from a file."""

    def __init__(self, entity, *groups):
        super().__init__(*groups)
        low, high = entity[Collider].parts[0].shape.bounds
        self.picture = pygame.Surface((high - low)[:2] * SCALE, pygame.SRCALPHA)
        corner = 4 if hasattr(entity[Collider].parts[0].shape, "size") else SCALE
        for color, width in ((entity[Appearance].color, 0), ("gray20", 3)):
            pygame.draw.rect(self.picture, color, self.picture.get_rect(), width, corner)

    def place(self, position, rotation):
        upright = abs(rotation[1]) > 0.01  # the hero turns about y, to face the way that it runs
        angle = 0 if upright else 2 * math.degrees(math.atan2(rotation[2], rotation[3]))
        self.image = pygame.transform.rotate(self.picture, angle)
        self.rect = self.image.get_rect(center=(480 + position[0] * SCALE, 480 - position[1] * SCALE))


pygame.init()
screen, clock, font = pygame.display.set_mode((960, 540)), pygame.time.Clock(), pygame.font.Font(None, 40)
app = load_app(Level(LEVEL))
controls, rewind, tracker = Controls.of(app), Rewind(app), ChangeTracker(app.world)
sprites, group = {}, pygame.sprite.Group()

while not any(event.type == pygame.QUIT for event in pygame.event.get()):
    keys, seconds = pygame.key.get_pressed(), clock.tick(60) / 1000
    controls.set("move_x", keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
    controls.set("jump", keys[pygame.K_SPACE])
    if keys[pygame.K_z] or app.world["hero"][Transform].position[1] < -9:
        rewind.rewind(2 if keys[pygame.K_z] else 120)
        seconds = 0
    changes = tracker.changes(app.advance(seconds).alpha)
    for entity in changes.despawned:
        sprites.pop(entity).kill()
    for entity in changes.spawned:
        sprites[entity] = Thing(entity, group)
    for entity, position, rotation in zip(changes.moved, changes.positions, changes.rotations, strict=True):
        sprites[entity].place(position, rotation)
    screen.fill("lightskyblue")
    group.draw(screen)
    screen.blit(font.render(f"Coins: {facts(app.world)[0].text}", True, "gray20"), (24, 24))
    pygame.display.flip()
