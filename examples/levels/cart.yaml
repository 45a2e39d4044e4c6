name: Cart
description: Four wheels on hinges. Two have motors, which drive it over a bump with a crate on board.

prefabs:
  wheel:
    transform: {rotation: [90, 0, 0]}
    rigid_body: {mass: 8}
    collider: {shape: cylinder, radius: 0.4, height: 0.2, friction: 1.2}
    appearance: {color: ink, accent: stone}

entities:
  - collider: {shape: plane}
  - name: bump
    transform: {position: [6, -0.4, 0], rotation: [90, 0, 0]}
    collider: {shape: cylinder, radius: 0.5, height: 4}
  - name: cart
    transform: {position: [0, 0.5, 0]}
    rigid_body: {mass: 60}
    collider:
      - {shape: box, size: [2.2, 0.2, 1.1]}
      - {shape: box, size: [0.1, 0.3, 1.1], position: [-1.05, 0.25, 0]}
      - {shape: box, size: [0.1, 0.3, 1.1], position: [1.05, 0.25, 0]}
    appearance: {color: coral, pattern: plain}
  - name: crate
    transform: {position: [0, 0.9, 0]}
    rigid_body: {mass: 30}
    collider: {shape: box, size: 0.6}
  - {name: front, prefab: wheel, transform: {position: [0.8, 0.4, -0.7]}, repeat: &pair {count: 2, step: [0, 0, 1.4]}}
  - {name: rear, prefab: wheel, transform: {position: [-0.8, 0.4, -0.7]}, repeat: *pair}
  - name: axle
    joint: {kind: hinge, a: cart, b: "front_{i}", axis: [0, 0, -1]}
    repeat: *pair
  - name: drive
    joint: {kind: hinge, a: cart, b: "rear_{i}", axis: [0, 0, -1], motor: {speed: 5, max_force: 80}}
    repeat: *pair
  - camera: {follow: cart, distance: 6, yaw: 30}

expect:
  - {at: 6, entity: cart, speed: {near: 2, within: 0.02}}    # 5 rad/s × 0.4 m
  - {at: 6, entity: cart, x: {above: 10}, z: {near: 0, within: 0.2}}
  - {always: true, until: 6, entity: crate, y: {above: 0.85}}
