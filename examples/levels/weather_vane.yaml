name: Weather vane
description: Drag on the tail gives a torque about the hinge, which turns the arrow into the wind.

entities:
  - collider: {shape: plane}
  - wind: {velocity: [8, 0, 0]}
  - name: pole
    transform: {position: [0, 1, 0]}
    collider: {shape: cylinder, radius: 0.03, height: 2}
  - name: vane                     # it starts across the wind, with its tail toward +z
    transform: {position: [0, 2.05, 0]}
    rigid_body: {}
    collider:
      - {shape: capsule, radius: 0.015, height: 1.2, rotation: [90, 0, 0], density: 500}
      - {shape: cone, radius: 0.05, height: 0.16, position: [0, 0, -0.6], rotation: [-90, 0, 0], density: 800}
      - {shape: box, size: [0.005, 0.3, 0.4], position: [0, 0, 0.5], density: 500}
    appearance: {colors: [ink, gold, coral], pattern: plain}
  - name: bearing                  # a motor with no speed is the bearing's friction
    joint: {kind: hinge, a: pole, b: vane, axis: [0, 1, 0], motor: {max_force: 0.03}}
  - camera: {target: [0, 1.7, 0], distance: 3}

expect:
  - {at: 10, entity: bearing, joint.angle: {near: 90, within: 7}}   # within 6.7°, friction outweighs the wind
  - {at: 10, entity: vane, at_rest: true}
