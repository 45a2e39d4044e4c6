format: 1
name: Siege
description: Three towers, a thousand stones, and five shots.

prefabs:
  stone:                      # a little short, so that neighbours in a course do not rub
    target: {distance: 1.5}
    rigid_body: {}
    collider: {shape: box, size: [0.95, 0.5, 0.5], density: 1200, friction: 0.6}
    appearance: {color: cream, gloss: 0.1}
  side_stone:
    prefab: stone
    collider: {size: [0.5, 0.5, 0.95]}
  roof:
    rigid_body: {mass: 1500}
    collider:
      - {shape: box, size: [4.6, 0.3, 4.6]}
      - {shape: hull, points: [[-2.2, 0.15, -2.2], [2.2, 0.15, -2.2], [2.2, 0.15, 2.2], [-2.2, 0.15, 2.2], [0, 3.6, 0]]}
      - {shape: box, size: [0.08, 1.8, 0.08], position: [0, 4.3, 0]}
      - {shape: box, size: [1.2, 0.7, 0.05], position: [0.62, 4.8, 0]}
    appearance: {colors: [rust, coral, ink, blue]}
  tree:
    collider:
      - {shape: cylinder, radius: 0.3, height: 1.6, position: [0, 0.8, 0]}
      - {shape: cone, radius: 1.9, height: 3.6, position: [0, 3.1, 0]}
      - {shape: cone, radius: 1.4, height: 3, position: [0, 4.9, 0]}
    appearance: {colors: [rust, "#3f7d5a", "#4f9464"], pattern: plain}
  hill:
    collider: {shape: sphere, radius: 90}
    appearance: {color: "#7fa56e", pattern: plain, gloss: 0}

entities:
  - briefing:
      goal: Bring down three quarters of the stones. A tower falls if you take out its foot.
      controls: ["W A S D: aim", "Shift: aim finely", "Space: fire"]
      grab: false
    scenery: {theme: golden, fog: 520}
    camera: {target: [0, 8.2, -34], distance: 44, yaw: 5, pitch: 4, fov: 37}
    goal: {targets: 0.75, hold: 1.5, reason: The castle has fallen.}

  - name: cannon
    transform: {position: [0, 4.7, -10]}
    cannon: {shots: 5, speed: 22, pitch: 26, min_pitch: -5, max_pitch: 45, max_yaw: 35, barrel: 2.6,
             radius: 0.36, mass: 900, blast_radius: 5, blast_speed: 13}
    collider:                 # only for show: the shot must pass through it
      - {shape: capsule, radius: 0.45, height: 3, position: [0, 0, -0.6], rotation: [90, 0, 0], sensor: true}
      - {shape: cylinder, radius: 0.53, height: 0.5, position: [0, 0, -1.9], rotation: [90, 0, 0], sensor: true}
      - {shape: cylinder, radius: 0.51, height: 0.2, position: [0, 0, -0.7], rotation: [90, 0, 0], sensor: true}
    appearance: {colors: [rubber, gold, gold], opacity: 1, gloss: 0.8}
  - name: wheel
    transform: {position: [-0.75, 4.25, -10], rotation: [0, 0, 90]}
    collider: {shape: cylinder, radius: 0.85, height: 0.22}
    appearance: {color: wood, accent: rust, pattern: ball}
    repeat: {count: 2, step: [1.5, 0, 0]}
  - name: bastion
    transform: {position: [0, 1.7, -9]}
    collider: {shape: box, size: [5, 3.4, 6]}
    appearance: {color: stone, pattern: bricks}

  - collider: {shape: plane, friction: 0.8}
    appearance: {color: "#93b06c", accent: "#7fa060", pattern: speckle, pattern_size: 3}
  - name: courtyard
    transform: {position: [0, 0.3, -37]}
    collider: {shape: box, size: [30, 0.6, 16], friction: 0.8}
    appearance: {color: stone, pattern: bricks, pattern_size: 2}
  - {prefab: tree, transform: {position: [-21, 0, -22]}, repeat: {count: 5, step: [-3.5, 0, -9]}}
  - {prefab: tree, transform: {position: [-30, 0, -28]}, repeat: {count: 4, step: [-6, 0, -12]}}
  - {prefab: tree, transform: {position: [20, 0, -30]}, repeat: {count: 5, step: [2.5, 0, -11]}}
  - {prefab: tree, transform: {position: [-32, 0, -78]}, repeat: {count: 6, step: [9.5, 0, 2]}}
  - {prefab: hill, transform: {position: [-130, -70, -190]}, repeat: {count: 3, step: [105, -3, -12]}}

  # A tower is four repeats: the front and back of its even courses, their sides, and the same for the odd ones.

  # The west tower: 22 courses.
  - prefab: stone
    transform: {position: [-11, 0.85, -35.75]}
    repeat: {count: [4, 11, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [-11.25, 0.85, -35]}
    repeat: {count: [2, 11, 3], step: [3.5, 1, 1]}
  - prefab: stone
    transform: {position: [-10.5, 1.35, -35.75]}
    repeat: {count: [3, 11, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [-11.25, 1.35, -35.5]}
    repeat: {count: [2, 11, 4], step: [3.5, 1, 1]}
  - {name: west_tower, prefab: roof, transform: {position: [-9.5, 11.75, -34]}}

  # The keep: 30 courses.
  - prefab: stone
    transform: {position: [-1.5, 0.85, -41.75]}
    repeat: {count: [4, 15, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [-1.75, 0.85, -41]}
    repeat: {count: [2, 15, 3], step: [3.5, 1, 1]}
  - prefab: stone
    transform: {position: [-1, 1.35, -41.75]}
    repeat: {count: [3, 15, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [-1.75, 1.35, -41.5]}
    repeat: {count: [2, 15, 4], step: [3.5, 1, 1]}
  - {name: keep, prefab: roof, transform: {position: [0, 15.75, -40]}}

  # The east tower: 22 courses.
  - prefab: stone
    transform: {position: [8, 0.85, -36.75]}
    repeat: {count: [4, 11, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [7.75, 0.85, -36]}
    repeat: {count: [2, 11, 3], step: [3.5, 1, 1]}
  - prefab: stone
    transform: {position: [8.5, 1.35, -36.75]}
    repeat: {count: [3, 11, 2], step: [1, 1, 3.5]}
  - prefab: side_stone
    transform: {position: [7.75, 1.35, -36.5]}
    repeat: {count: [2, 11, 4], step: [3.5, 1, 1]}
  - {name: east_tower, prefab: roof, transform: {position: [9.5, 11.75, -35]}}
