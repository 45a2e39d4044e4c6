name: Rope bridge
description: Twelve planks on ropes carry a walker over. A boulder that drops on them later is too much.

prefabs:
  bank: {collider: {shape: box, size: [4, 5, 4]}, appearance: {color: sand}}
  rope: {joint: {kind: distance, limits: [0, 0.11], break_force: 30000, collide: true}}

entities:
  - collider: {shape: plane}
  - {prefab: bank, transform: {position: [-5.05, 2.5, 0]}, repeat: {count: 2, step: [10.1, 0, 0]}}
  - name: plank
    transform: {position: [-2.75, 4.96, 0]}
    rigid_body: {mass: 10, linear_damping: 1, angular_damping: 2}
    collider: {shape: box, size: [0.4, 0.08, 1.6]}
    appearance: {color: wood}
    repeat: {count: 12, step: [0.5, 0, 0]}

  # On each side: from the bank, from plank to plank, and to the other bank.
  - prefab: rope
    joint: {b: plank_0, anchor: [-3.05, 4.96, -0.7], anchor_b: [-2.95, 4.96, -0.7]}
    repeat: &sides {count: 2, step: [0, 0, 1.4]}
  - prefab: rope
    joint: {a: "plank_{i}", b: "plank_{i+1}", anchor: [-2.55, 4.96, -0.7], anchor_b: [-2.45, 4.96, -0.7]}
    repeat: &along {count: 11, step: [0.5, 0, 0]}
  - prefab: rope
    joint: {a: "plank_{i}", b: "plank_{i+1}", anchor: [-2.55, 4.96, 0.7], anchor_b: [-2.45, 4.96, 0.7]}
    repeat: *along
  - prefab: rope
    joint: {b: plank_11, anchor: [3.05, 4.96, -0.7], anchor_b: [2.95, 4.96, -0.7]}
    repeat: *sides

  - name: hiker
    transform: {position: [-5, 5.91, 0]}
    character: {velocity: [1.5, 0, 0]}
  - {name: gate, transform: {position: [6.5, 6, 0]}, collider: {shape: box, size: [0.2, 2, 3]}}
  - name: boulder                  # thrown up, so that it comes down once the hiker is over
    transform: {position: [0, 9, 0]}
    rigid_body: {velocity: [0, 40, 0]}
    collider: {shape: sphere, radius: 0.6, density: 2600}
  - camera: {target: [0, 4.5, 0], distance: 12, yaw: 20}

expect:
  - {always: true, until: 8, entity: hiker, y: {above: 4.8}}
  - {at: 8, entity: hiker, x: {above: 5}}
  - {at: 8, event: joint_break, count: 0}
  - {at: 11, entity: boulder, y: {below: 1}}
