# One of each kind of state that must survive a snapshot. Results are pinned in ../golden.json.
name: Everything
settings: {seed: 5}
entities:
  - {name: ground, collider: {shape: plane}}
  - {name: wind, wind: {velocity: [4, 0, 0], gust: 3, gust_period: 1, size: [40, 40, 6]}}

  # The ball scatters the crates from about tick 50.
  - name: crate
    transform: {position: [0, 0.25, 0], rotation: [0, 10, 0]}
    rigid_body: {}
    collider: {shape: box, size: [0.5, 0.5, 0.5], density: 100}
    repeat: {count: [1, 3, 2], step: [0, 0.5, 0.55]}
  - name: ball
    transform: {position: [-6, 0.4, 0.2]}
    rigid_body: {velocity: [8, 0, 0], magnus: 0.2}
    collider: {shape: sphere, radius: 0.4, density: 300, restitution: 0.3, rolling_friction: 0.01}
  - name: gate
    transform: {position: [-1, 1, 0]}
    collider: {shape: box, size: [3, 2, 3], sensor: true}

  # One sleeps throughout, and the other until the peg lands on it.
  - name: sleeper
    transform: {position: [0, 0.5, 10]}
    rigid_body: {}
    collider: {shape: box, size: [1, 1, 1]}
    repeat: {count: 2, step: [3, 0, 0]}
  - name: peg
    transform: {position: [3.1, 18, 10], rotation: [20, 0, 40]}
    rigid_body: {}
    collider: {shape: capsule, radius: 0.2, height: 1}

  - name: hill
    transform: {position: [0, 0.1, -12]}
    collider: {shape: heightfield, size: [8, 8], heights: [[1, 0.5, 1], [0.5, 0, 0.5], [1, 0.5, 1.5]]}
  - name: ramp
    transform: {position: [12, 0, -12]}
    collider:
      shape: mesh
      vertices: [[-3, 2, -2], [-3, 2, 2], [3, 0, 2], [3, 0, -2]]
      triangles: [[0, 1, 2], [0, 2, 3]]
  - name: drum
    transform: {position: [10, 2.5, -12], rotation: [90, 0, 0]}
    rigid_body: {}
    collider: {shape: cylinder, radius: 0.4, height: 1}
  - name: rock
    transform: {position: [2, 2, -13]}
    rigid_body: {angular_velocity: [1, 2, 3]}
    collider: {shape: hull, points: [[0.5, 0, 0], [-0.25, 0, 0.5], [-0.25, 0, -0.5], [0, 0.5, 0], [0, -0.25, 0]]}
  - name: skittle
    transform: {position: [-2, 2, -11]}
    rigid_body: {}
    collider:
      - {shape: cone, radius: 0.3, height: 0.8}
      - {shape: sphere, radius: 0.15, position: [0, 0.4, 0]}

  - {name: pond, transform: {position: [-15, 1, 10]}, water: {size: [6, 2, 6], flow: [0.3, 0, 0]}}
  - name: raft
    transform: {position: [-15, 2.5, 10], rotation: [15, 0, 25]}
    rigid_body: {}
    collider: {shape: box, size: [1.5, 0.3, 1], density: 400}

  # The rotor passes 180° before tick 58. The lamp's cord breaks as it comes taut.
  - name: rotor
    transform: {position: [0, 3, 20]}
    rigid_body: {}
    collider: {shape: box, size: [2, 0.2, 0.2]}
  - {name: motor, joint: {kind: hinge, b: rotor, limits: [-10, 600], motor: {speed: 4, max_force: 2000}}}
  - name: bob
    transform: {position: [1, 2, 20]}
    rigid_body: {}
    collider: {shape: sphere, radius: 0.15}
    repeat: {count: 2, step: [-2, 0, 0]}
  - joint: {kind: ball, a: rotor, b: bob_0, anchor: [1, 2.9, 20], swing_limit: 40, twist_limits: [-20, 20]}
  - joint: {kind: spring, a: rotor, b: bob_1, anchor: [-1, 2.9, 20], anchor_b: [-1, 2, 20], stiffness: 900}
  - name: lamp
    transform: {position: [6, 12, 20]}
    rigid_body: {}
    collider: {shape: sphere, radius: 0.2}
  - {name: cord, joint: {kind: distance, b: lamp, limits: [0, 8], break_force: 1000}}

  - name: ferry
    transform: {position: [15, 0.1, 10]}
    collider: {shape: box, size: [3, 0.2, 3]}
    platform: {path: [[15, 0.1, 10], [16, 0.1, 10]], speed: 1, pause: 0.3}
  - name: walker
    transform: {position: [15, 1.2, 10]}
    character: {radius: 0.3, height: 1.8, velocity: [0, 0, 1]}
