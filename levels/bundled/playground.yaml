format: 1
name: Playground
description: Walk through doors, over a see-saw and a rope bridge, and hop across floating crates.

prefabs:
  deck:
    collider: {shape: box, friction: 0.8}
    appearance: {color: cream, accent: sand, pattern: checker, pattern_size: 1}
  wall:
    collider: {shape: box}
    appearance: {color: clay, pattern: bricks, pattern_size: 0.6}
  post:
    collider: {shape: cylinder, radius: 0.12, height: 1.6}
    appearance: {color: white, accent: coral, pattern: stripes, pattern_size: 0.3}
  door:
    rigid_body: {mass: 15}
    collider: {shape: box, size: [1.2, 2.2, 0.08]}
    appearance: {color: teal, pattern: planks, pattern_size: 0.3}
  closer:
    joint: {kind: hinge, limits: [-110, 110], motor: {target: 0, stiffness: 25, damping: 8}}
  rope:
    joint: {kind: distance, limits: [0, 0.106]}
  raft:
    rigid_body: {}
    collider: {shape: box, size: [2.2, 0.9, 2.2], density: 300, friction: 0.9}
    appearance: {color: amber, pattern: planks, pattern_size: 0.37}
  gem:
    pickup: {}
    collider:
      shape: hull
      points: [[0, 0.45, 0], [0, -0.45, 0], [0.32, 0, 0], [-0.32, 0, 0], [0, 0, 0.32], [0, 0, -0.32]]
      sensor: true
    appearance: {color: gold, gloss: 0.9, glow: 0.25, turn_speed: 2}
  gate:                       # a checkpoint: a ring of light on the deck
    checkpoint: {}
    collider: {shape: cylinder, radius: 2.3, height: 0.5, position: [0, -0.7, 0], sensor: true}
    appearance: {color: sky}

entities:
  - briefing:
      goal: Gather all five gems, and reach the island without a swim.
      controls: ["W A S D: walk", "Space: jump", "Shift: creep"]
    scenery: {theme: day, sun: [0.6, 0.75, 0.45]}
    camera: {follow: player, target: [0, 0.6, 0], distance: 8, pitch: 22}
  - name: player
    transform: {position: [0, 0.91, 2]}
    walker: {}
    character: {}
    collider:
      - {shape: capsule, radius: 0.3, height: 1.8}
      - {shape: box, size: [0.42, 0.16, 0.2], position: [0, 0.55, -0.22]}
      - {shape: box, size: [0.4, 0.5, 0.16], position: [0, 0.1, 0.3]}
    appearance: {colors: [coral, ink, white], pattern: plain, gloss: 0.4}

  - collider: {shape: plane}
    transform: {position: [0, -4, 0]}
    appearance: {color: sand, pattern: speckle}
  - {name: lagoon, transform: {position: [0, -3, -40]}, water: {size: [900, 4, 900]}}
  - name: deep
    hazard: {reason: Splash}
    transform: {position: [0, -3, -40]}
    collider: {shape: box, size: [900, 2, 900], sensor: true}
    appearance: {visible: false}

  # Toys to push, grab and throw.
  - {prefab: deck, transform: {position: [0, -2, -1.5]}, collider: {size: [14, 4, 15]}}
  - name: box
    transform: {position: [3.2, 0.3, -2]}
    rigid_body: {mass: 4}
    collider: {shape: box, size: 0.6}
    appearance: {color: amber}
    repeat: {count: [3, 3, 1], step: [0.65, 0.6, 0]}
  - name: beach_ball
    transform: {position: [-2, 0.5, -1]}
    rigid_body: {mass: 2}
    collider: {shape: sphere, radius: 0.5, restitution: 0.7, rolling_friction: 0.03}
    appearance: {color: rose}
  - name: gallows
    transform: {position: [-6, 0, -3]}
    collider:
      - {shape: box, size: [0.25, 4, 0.25], position: [0, 2, 0]}
      - {shape: box, size: [3.2, 0.25, 0.25], position: [1.45, 4, 0]}
    appearance: {color: wood, pattern: plain}
  - name: swing
    transform: {position: [-4.8, 1.4, -1.7]}
    rigid_body: {mass: 20}
    collider: {shape: sphere, radius: 0.45}
    appearance: {color: violet}
  - joint: {kind: distance, b: swing, anchor: [-4.8, 3.9, -3], anchor_b: [-4.8, 1.8, -1.9], limits: [0, 2.37]}
  - name: bob
    transform: {position: [-3.3, 2.4, -3]}
    rigid_body: {mass: 10}
    collider: {shape: box, size: 0.6}
    appearance: {color: lime}
  - joint: {kind: spring, b: bob, anchor: [-3.3, 3.9, -3], anchor_b: [-3.3, 2.7, -3], stiffness: 200}

  # Stairs up to a pair of swing doors, and a slope down.
  - prefab: deck
    transform: {position: [0, 0.125, -6.75]}
    collider: {size: [4, 0.25, 1.5]}
    appearance: {color: sky, pattern: plain}
    repeat: {count: 5, step: [0, 0.25, -0.5]}
  - {prefab: deck, transform: {position: [0, -1.25, -13.5]}, collider: {size: [8, 5.5, 10]}}
  - {prefab: wall, transform: {position: [-2.625, 3, -13]}, collider: {size: [2.75, 3, 0.3]}, repeat: {count: 2, step: [5.25, 0, 0]}}
  - {prefab: wall, transform: {position: [0, 4.25, -13]}, collider: {size: [2.5, 0.5, 0.3]}}
  - {name: door, prefab: door, transform: {position: [-0.61, 2.7, -13]}, repeat: {count: 2, step: [1.22, 0, 0]}}
  - {prefab: closer, joint: {b: "door_{i}", anchor: [-1.17, 2.7, -13]}, repeat: {count: 2, step: [2.34, 0, 0]}}
  - {name: gem_1, prefab: gem, transform: {position: [0, 2.5, -16]}}
  - prefab: deck
    transform: {position: [0, 0.607, -20.957], rotation: [-16.7, 0, 0]}
    collider: {size: [4, 0.3, 5.22]}
    appearance: {color: sky, pattern: plain}
  - {prefab: deck, transform: {position: [0, -2, -25.5]}, collider: {size: [6, 4, 6]}}
  - {name: gate_1, prefab: gate, transform: {position: [0, 0.92, -25.3]}}

  # A see-saw, whose near end is the heavier.
  - name: see_saw
    transform: {position: [0, 0.75, -31.5]}
    rigid_body: {mass: 60, center_of_mass: [0, 0, 0.25]}
    collider: {shape: box, size: [1.6, 0.12, 8], friction: 0.9}
    appearance: {color: coral, accent: white, pattern: checker, pattern_size: 0.8}
  - joint: {kind: hinge, b: see_saw, anchor: [0, 0.65, -31.5], axis: [1, 0, 0], motor: {max_force: 40}}
  - transform: {position: [0, -1.75, -31.5]}
    collider: {shape: cone, radius: 1.2, height: 4.6}
    appearance: {color: blue, pattern: plain}
  - {name: gem_2, prefab: gem, transform: {position: [0, 1.9, -31.5]}}
  - {prefab: deck, transform: {position: [0, -2, -37]}, collider: {size: [6, 4, 5]}}

  # A belt that runs the wrong way, past a paddle wheel on a motor.
  - name: belt
    transform: {position: [0, -0.2, -44.5]}
    collider: {shape: box, size: [4, 0.4, 10], surface_velocity: [0, 0, 2.2], friction: 1}
    appearance: {color: slate, accent: gold, pattern: arrows}
  - name: paddles
    transform: {position: [2.3, 0.8, -45]}
    rigid_body: {mass: 300}
    collider:
      - {shape: cylinder, radius: 0.25, height: 1.5}
      - {shape: box, size: [4.4, 0.9, 0.12]}
      - {shape: box, size: [0.12, 0.9, 4.4]}
    appearance: {colors: [white, violet, violet], pattern: plain}
  - joint: {kind: hinge, b: paddles, motor: {speed: 1.2, max_force: 3000}}
  - {prefab: post, transform: {position: [2.3, -2, -45]}, collider: {radius: 0.25, height: 4}}
  - {name: gem_3, prefab: gem, transform: {position: [-1, 1, -45]}}
  - {prefab: deck, transform: {position: [0, -2, -52]}, collider: {size: [6, 4, 5]}}
  - {name: gate_2, prefab: gate, transform: {position: [0, 0.92, -52]}}

  # A rope bridge: on each side, ropes run from the deck, from plank to plank, and to the far deck.
  - name: plank
    transform: {position: [0, -0.04, -54.8]}
    rigid_body: {mass: 12, linear_damping: 1, angular_damping: 2}
    collider: {shape: box, size: [2, 0.08, 0.4], friction: 0.9}
    appearance: {color: wood}
    repeat: {count: 16, step: [0, 0, -0.5]}
  - prefab: rope
    joint: {b: plank_0, anchor: [-0.9, -0.04, -54.5], anchor_b: [-0.9, -0.04, -54.6]}
    repeat: &sides {count: 2, step: [1.8, 0, 0]}
  - prefab: rope
    joint: {a: "plank_{i}", b: "plank_{i+1}", anchor: [-0.9, -0.04, -55], anchor_b: [-0.9, -0.04, -55.1]}
    repeat: &along {count: 15, step: [0, 0, -0.5]}
  - prefab: rope
    joint: {a: "plank_{i}", b: "plank_{i+1}", anchor: [0.9, -0.04, -55], anchor_b: [0.9, -0.04, -55.1]}
    repeat: *along
  - prefab: rope
    joint: {b: plank_15, anchor: [-0.9, -0.04, -62.6], anchor_b: [-0.9, -0.04, -62.5]}
    repeat: *sides
  - {name: post, prefab: post, transform: {position: [-1.2, 0.5, -62.8]}, repeat: {count: [2, 1, 2], step: [2.4, 0, 8.5]}}
  - joint: {kind: distance, b: "post_{i}", anchor: [-1.2, 1.1, -54.3], anchor_b: [-1.2, 1.1, -62.8], limits: [0, 8.62]}
    repeat: {count: 2, step: [2.4, 0, 0]}
  - {name: gem_4, prefab: gem, transform: {position: [0, 0.4, -58.5]}}
  - {prefab: deck, transform: {position: [0, -2, -65.1]}, collider: {size: [6, 4, 5]}}
  - {name: gate_3, prefab: gate, transform: {position: [0, 0.92, -65.1]}}

  # Crates that float, each moored to the bottom.
  - {name: raft_1, prefab: raft, transform: {position: [0, -0.8, -69.8]}}
  - {name: raft_2, prefab: raft, transform: {position: [1.8, -0.6, -73], rotation: [6, 20, 0]}}
  - {name: raft_3, prefab: raft, transform: {position: [0, -0.7, -76.2], rotation: [0, -15, 8]}}
  - {name: raft_4, prefab: raft, transform: {position: [-1.4, -0.6, -79.5], rotation: [-5, 10, 0]}}
  - joint: &mooring {kind: spring, b: raft_1, anchor: [0, -4, -69.8], anchor_b: [0, -0.8, -69.8], stiffness: 300, rest_length: 2}
    appearance: &hidden {visible: false}
  - {joint: {<<: *mooring, b: raft_2, anchor: [1.8, -4, -73], anchor_b: [1.8, -0.6, -73]}, appearance: *hidden}
  - {joint: {<<: *mooring, b: raft_3, anchor: [0, -4, -76.2], anchor_b: [0, -0.7, -76.2]}, appearance: *hidden}
  - {joint: {<<: *mooring, b: raft_4, anchor: [-1.4, -4, -79.5], anchor_b: [-1.4, -0.6, -79.5]}, appearance: *hidden}
  - {name: gem_5, prefab: gem, transform: {position: [0, 0.7, -76.2]}}

  - transform: {position: [0, -2.2, -86.5]}
    collider: {shape: cylinder, radius: 4.8, height: 3.6, friction: 0.8}
    appearance: {color: gold, accent: "#ffe9a3", pattern: checker, pattern_size: 1.2}
  - name: finish
    transform: {position: [0, 0.4, -87]}
    goal: {reason: "Five gems, and dry feet."}
    collider: {shape: cylinder, radius: 2, height: 1.6, sensor: true}
    appearance: {color: lime}
  - name: flag
    transform: {position: [0, -0.4, -90]}
    collider:
      - {shape: cylinder, radius: 0.08, height: 5, position: [0, 2.5, 0]}
      - {shape: box, size: [2, 1.5, 0.05], position: [1.08, 4.2, 0]}
    appearance: {color: white, accent: ink, pattern: checker, pattern_size: 0.5}
