name: Ragdoll
description: Ten limbs on ball joints and hinges, with human limits, fall down a flight of stairs.

prefabs:
  limb: {rigid_body: {}, collider: {shape: capsule}, appearance: {color: amber, pattern: plain}}
  socket: {joint: {kind: ball, a: torso, axis: [0, -1, 0], swing_limit: 80, twist_limits: [-30, 30]}}
  bend: {joint: {kind: hinge, axis: [1, 0, 0], motor: {max_force: 1}}}   # the motor is friction

entities:
  - collider: {shape: plane}
  - name: stair
    transform: {position: [0, 0.1, 1.2]}
    collider: {shape: box, size: [3, 0.2, 0.3]}
    repeat: {count: 5, step: [0, 0.2, -0.3]}

  - name: torso
    transform: {position: [0, 2.25, 0]}
    rigid_body: {velocity: [0.3, 0, 3]}
    collider: {shape: box, size: [0.34, 0.56, 0.2]}
    appearance: {color: teal, pattern: plain}
  - {name: head, prefab: limb, transform: {position: [0, 2.67, 0]}, collider: {shape: sphere, radius: 0.12}}
  - name: arm
    prefab: limb
    transform: {position: [-0.24, 2.34, 0]}
    collider: {radius: 0.055, height: 0.34}
    repeat: &arms {count: 2, step: [0.48, 0, 0]}
  - {name: forearm, prefab: limb, transform: {position: [-0.24, 2, 0]}, collider: {radius: 0.045, height: 0.36}, repeat: *arms}
  - name: thigh
    prefab: limb
    transform: {position: [-0.1, 1.73, 0]}
    collider: {radius: 0.08, height: 0.48}
    repeat: &legs {count: 2, step: [0.2, 0, 0]}
  - {name: shin, prefab: limb, transform: {position: [-0.1, 1.26, 0]}, collider: {radius: 0.06, height: 0.5}, repeat: *legs}

  - {name: neck, prefab: socket, joint: {b: head, anchor: [0, 2.55, 0], swing_limit: 35}}
  - {name: shoulder, prefab: socket, joint: {b: "arm_{i}", anchor: [-0.24, 2.47, 0], swing_limit: 130}, repeat: *arms}
  - {name: hip, prefab: socket, joint: {b: "thigh_{i}", anchor: [-0.1, 1.95, 0]}, repeat: *legs}
  - name: elbow
    prefab: bend
    joint: {a: "arm_{i}", b: "forearm_{i}", anchor: [-0.24, 2.18, 0], limits: [-140, 0]}
    repeat: *arms
  - name: knee
    prefab: bend
    joint: {a: "thigh_{i}", b: "shin_{i}", anchor: [-0.1, 1.5, 0], limits: [0, 140]}
    repeat: *legs
  - camera: {target: [0, 1, 1], distance: 5, yaw: 60}

expect:
  - {always: true, until: 10, entity: knee_0, joint.angle: {above: -3, below: 143}}
  - {at: 10, entity: head, y: {below: 1.2}}
  - {eventually: true, until: 20, entity: torso, at_rest: true}
