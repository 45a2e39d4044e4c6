"""Physics in a plain pygame program with its own loop. Click or press Space to throw a ball at the wall."""

import pygame

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Collider, PhysicsPlugin
from polhode.systems.render import Appearance, Camera, Renderer, RenderPlugin

renderer = Renderer((960, 540), title="Knock it down")
drawing = RenderPlugin(renderer)
app = App(PhysicsPlugin(), drawing)
world = app.world

world.spawn(Collider(Plane()))
world.spawn(Camera(target=(0, 2, 0), distance=14, yaw=0.4))
for row in range(8):
    for column in range(8 - row % 2):
        position = (column - 3.5 + row % 2 / 2, 0.25 + row / 2, 0)
        brick = Collider(Box((0.98, 0.5, 0.5)), density=500)
        world.spawn(Transform(position=position), RigidBody(), brick, Appearance(color="clay"))
app.prepare()  # compiles now, and not in the first frame


def throw(pixel):
    view = drawing.camera.view(world)
    velocity = 30 * view.ray(pixel, renderer.size) + (0, 2, 0)
    world.spawn(Transform(position=view.eye), RigidBody(velocity=velocity), Collider(Sphere(0.4)))


clock = pygame.time.Clock()
running, thrown = True, 0
while running:
    for event in pygame.event.get():
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
            running = False
        elif event.type == pygame.MOUSEBUTTONDOWN or key == pygame.K_SPACE:
            throw(pygame.mouse.get_pos())
            thrown += 1

    app.advance(clock.tick(60) / 1000)  # runs the ticks that are due, and draws between the last two
    renderer.canvas.text(f"Balls thrown: {thrown}", 32, 40, size=24, color="ink", bold=True)
    renderer.show()

pygame.quit()
