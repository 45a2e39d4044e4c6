name: Quadruped
description: Walk along x, as fast as you can.
settings: {tick_rate: 50, substeps: 2, max_substeps: 2, sleep: false}
materials:
  limb: {layer: robot, collides_with: [default], friction: 1}
prefabs:
  leg:                        # each joint is sprung toward standing, so an effort shifts where it rests
    entities:
      - name: thigh
        transform: {position: [0, -0.1, 0]}
        rigid_body: {mass: 0.8}
        collider: {shape: capsule, radius: 0.035, height: 0.25, material: limb}
        appearance: {color: slate}
      - name: shin
        transform: {position: [0, -0.3, 0]}
        rigid_body: {mass: 0.5}
        collider: {shape: capsule, radius: 0.03, height: 0.24, material: limb}
        appearance: {color: white}
      - name: hip
        joint: {kind: hinge, a: torso, b: thigh, anchor: [0, 0, 0], axis: [0, 0, 1], motor: &sprung {target: 0, stiffness: 30, damping: 1}}
      - name: knee
        joint: {kind: hinge, a: thigh, b: shin, anchor: [0, -0.2, 0], axis: [0, 0, 1], motor: *sprung}
entities:
  - camera: {follow: torso, distance: 3, pitch: 15}
  - collider: {shape: plane, friction: 1}
  - name: torso
    transform: {position: [0, 0.45, 0]}
    rigid_body: {mass: 7}
    collider: {shape: box, size: [0.7, 0.14, 0.3], material: limb}
    appearance: {color: gold}
  - {name: front_left, prefab: leg, transform: {position: [0.3, 0.42, -0.19]}}
  - {name: front_right, prefab: leg, transform: {position: [0.3, 0.42, 0.19]}}
  - {name: rear_left, prefab: leg, transform: {position: [-0.3, 0.42, -0.19]}}
  - {name: rear_right, prefab: leg, transform: {position: [-0.3, 0.42, 0.19]}}
training:
  observe: [torso.position.y, torso.rotation, torso.velocity, torso.angular_velocity, "*.joint.position", "*.joint.speed"]
  act: [{set: "*.joint.effort", scale: 25}]
  reward: [{of: torso.velocity.x}]
  step_reward: 0.5
  action_cost: 0.02
  end: [{of: torso.up.y, below: 0.6}, {of: torso.position.y, below: 0.2}]
  vary: [{set: torso.velocity, by: 0.1}]
