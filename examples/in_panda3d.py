"""Any level, drawn by Panda3D: python in_panda3d.py [LEVEL]. Space fires or jumps, and Z rewinds."""

import sys

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core

from polhode.game import Controls, Rewind, load_app
from polhode.systems import Collider
from polhode.systems.render import ChangeTracker, OrbitCamera, tessellate

core.load_prc_file_data("", "coordinate-system y-up-right")
base = ShowBase()
app = load_app(sys.argv[1] if sys.argv[1:] else "siege")
tracker, rewind, camera, nodes = ChangeTracker(app.world), Rewind(app), OrbitCamera(app.world), {}


def geometry(shape):
    points, normals, triangles = tessellate(shape)
    data = core.GeomVertexData("", core.GeomVertexFormat.get_v3n3(), core.Geom.UH_static)
    data.modify_array(0).modify_handle().copy_data_from(np.hstack([points, normals]))
    faces = core.GeomTriangles(core.Geom.UH_static)
    faces.set_index_type(core.Geom.NT_uint32)
    faces.modify_vertices().modify_handle().copy_data_from(triangles)
    node, geom = core.GeomNode(""), core.Geom(data)
    geom.add_primitive(faces)
    node.add_geom(geom)
    return node


def place(node, position, rotation):
    node.set_pos_quat(core.Point3(*position), core.Quat(rotation[3], *rotation[:3]))


def frame(task):
    seconds = base.clock.dt
    changes = tracker.changes(app.advance(seconds).alpha)
    for entity in changes.despawned:
        nodes.pop(entity).remove_node()
    for entity in changes.spawned:
        nodes[entity] = base.render.attach_new_node("")
        for part in entity[Collider].parts if Collider in entity else ():
            if not part.sensor:
                place(nodes[entity].attach_new_node(geometry(part.shape)), part.position, part.rotation)
    for entity, position, rotation in zip(changes.moved, changes.positions, changes.rotations, strict=True):
        place(nodes[entity], position, rotation)
    view = camera.view(app.world, seconds)
    base.camera.set_pos(*view.eye)
    base.camera.look_at(*view.target)
    return task.cont


sun, sky = base.render.attach_new_node(core.DirectionalLight("")), core.AmbientLight("")
sun.look_at(-1, -2, -1.5)
sun.node().color, sky.color = (0.7, 0.62, 0.5, 1), (0.25, 0.3, 0.4, 1)
for light in (sun, base.render.attach_new_node(sky)):
    base.render.set_light(light)
base.camLens.min_fov = np.degrees(camera.fov)
base.set_background_color(0.55, 0.72, 0.92)
base.disable_mouse()
base.accept("space", Controls.of(app).tap, ["jump"])
base.accept("z", rewind.rewind, [120])
base.task_mgr.add(frame)
base.run()
