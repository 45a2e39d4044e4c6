name: Cart-pole
description: Push the cart so that the pole stays up.
settings: {tick_rate: 25, substeps: 1, max_substeps: 1, sleep: false}
entities:
  - camera: {target: [0, 0.3, 0], distance: 3, pitch: 5}
  - name: cart
    rigid_body: {mass: 10}
    collider: {shape: box, size: [0.4, 0.2, 0.2], collides_with: []}
    appearance: {color: slate}
  - name: pole
    transform: {position: [0, 0.3, 0]}
    rigid_body: {mass: 5}
    collider: {shape: capsule, radius: 0.05, height: 0.7, collides_with: []}
    appearance: {color: coral}
  - {name: rail, joint: {kind: slider, b: cart, axis: [1, 0, 0], limits: [-1, 1]}}
  - {name: pivot, joint: {kind: hinge, a: cart, b: pole, anchor: [0, 0, 0], axis: [0, 0, 1]}}
training:
  observe: ["*.joint.position", "*.joint.speed"]
  act: [{set: rail.joint.effort, scale: 300}]
  step_reward: 1
  end: [{of: pivot.joint.position, below: -0.2, above: 0.2}]
  vary: [{set: pole.angular_velocity.z, by: 0.1}, {set: cart.velocity.x, by: 0.05}]
