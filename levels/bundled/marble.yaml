format: 1
name: Marble
description: Roll over ice, a gusty bridge and moving platforms, high above the clouds.

materials:
  paving: {friction: 0.9}
  ice: {friction: 0.004}
  rubber: {friction: 0.6, restitution: 0.95}

prefabs:
  floor:
    collider: {shape: box, material: paving}
    appearance: {color: cream, accent: sand, pattern: checker, pattern_size: 1}
  ramp:
    prefab: floor
    appearance: {color: teal, accent: "#6fd6c8", pattern: arrows, pattern_size: 0.8}
  rail:
    collider: {shape: box, friction: 0.1, restitution: 0.3}
    appearance: {color: blue, pattern: plain}
  pier:
    collider: {shape: cone, radius: 3, height: 7}
    transform: {rotation: [180, 0, 0]}
    appearance: {color: clay, pattern: stripes, accent: sand, pattern_size: 0.9}
  bumper:
    collider:
      - {shape: cylinder, radius: 0.75, height: 0.9, material: rubber}
      - {shape: cylinder, radius: 0.5, height: 0.2, position: [0, 0.55, 0]}
    appearance: {colors: [rose, white], pattern: plain, gloss: 0.5}
  gem:
    pickup: {seconds: 5}
    collider:
      shape: hull
      points: [[0, 0.6, 0], [0, -0.6, 0], [0.42, 0, 0], [-0.42, 0, 0], [0, 0, 0.42], [0, 0, -0.42]]
      sensor: true
    appearance: {color: gold, gloss: 0.9, glow: 0.25, turn_speed: 2}
  gate:                       # a checkpoint: the veil between its posts is what counts
    checkpoint: {}
    collider: {shape: box, size: [5.4, 3, 0.2], position: [0, 0.9, 0], sensor: true}
    appearance: {color: sky}
  posts:
    collider:
      - {shape: cylinder, radius: 0.14, height: 3, position: [-2.8, 1.5, 0]}
      - {shape: cylinder, radius: 0.14, height: 3, position: [2.8, 1.5, 0]}
    appearance: {color: white, accent: blue, pattern: stripes, pattern_size: 0.5}

entities:
  - briefing:
      goal: Gather all six gems, then bounce over to the golden island.
      controls: ["W A S D: roll", "Space: jump", "Shift: brake"]
      grab: false
    scenery: {theme: clouds}
    camera: {follow: marble, target: [0, 0.8, 0], distance: 10, pitch: 24}
    time_limit: {seconds: 120}
  - name: marble
    transform: {position: [0, 0.5, 2]}
    roller: {speed: 7.5, acceleration: 8, nudge: 3}
    rigid_body: {mass: 10}
    collider: {shape: sphere, radius: 0.5, friction: 1, restitution: 0.15, rolling_friction: 0.04}
    appearance: {color: coral, gloss: 0.9}
  - name: abyss
    hazard: {reason: Over the edge}
    transform: {position: [0, -40, -70]}
    collider: {shape: box, size: [400, 44, 500], sensor: true}
    appearance: {visible: false}

  # The start, and a ramp down to a wall of toy blocks.
  - {prefab: floor, transform: {position: [0, -0.5, 0]}, collider: {size: [8, 1, 8]}}
  - {prefab: pier, transform: {position: [0, -4.5, 0]}}
  - {prefab: rail, transform: {position: [0, -0.3, 4.2]}, collider: {size: [8.8, 1.4, 0.4]}}
  - prefab: rail
    transform: {position: [-4.2, -0.3, 0]}
    collider: {size: [0.4, 1.4, 8]}
    repeat: {count: 2, step: [8.4, 0, 0]}
  - prefab: ramp
    transform: {position: [0, -1.245, -8.951], rotation: [-11.31, 0, 0]}
    collider: {size: [4, 0.5, 10.198]}
  - {name: gem_1, prefab: gem, transform: {position: [0, -0.2, -9]}}
  - {prefab: floor, transform: {position: [0, -2.5, -19]}, collider: {size: [10, 1, 10]}}
  - {prefab: pier, transform: {position: [0, -6.5, -19]}}
  - name: block
    transform: {position: [-1.95, -1.7, -19]}
    rigid_body: {mass: 0.25}
    collider: {shape: box, size: 0.6, friction: 0.4}
    appearance: {color: amber}
    repeat: {count: [7, 4, 1], step: [0.65, 0.6, 0]}

  # An ice rink, with rubber bumpers.
  - transform: {position: [4, -2.5, -32]}
    collider: {shape: box, size: [18, 1, 16], material: ice}
  - {prefab: pier, transform: {position: [4, -9, -32]}, collider: {radius: 6, height: 12}}
  - prefab: rail
    transform: {position: [-5.2, -2.2, -27]}
    collider: {size: [0.4, 1.6, 26]}
  - {prefab: rail, transform: {position: [5.2, -2.2, -19]}, collider: {size: [0.4, 1.6, 10]}}
  - {prefab: rail, transform: {position: [9.4, -2.2, -23.8]}, collider: {size: [8, 1.6, 0.4]}}
  - {prefab: rail, transform: {position: [13.2, -2.2, -35]}, collider: {size: [0.4, 1.6, 22]}}
  - {prefab: rail, transform: {position: [0.8, -2.2, -40.2]}, collider: {size: [12.4, 1.6, 0.4]}}
  - {prefab: bumper, transform: {position: [2.5, -1.55, -29]}, repeat: {count: 2, step: [7, 0, -1]}}
  - {prefab: bumper, transform: {position: [-2.5, -1.55, -37]}, repeat: {count: 2, step: [8, 0, 0]}}
  - {name: gem_2, prefab: gem, transform: {position: [-1, -1.2, -32]}}
  - {name: gem_3, prefab: gem, transform: {position: [7, -1.2, -33.5]}}

  # A plank bridge in a gusty crosswind.
  - {prefab: floor, transform: {position: [10, -2.5, -43]}, collider: {size: [6, 1, 6]}}
  - {name: gate_1, prefab: gate, transform: {position: [10, -1.4, -43]}}
  - {prefab: posts, transform: {position: [10, -2, -43]}}
  - name: bridge
    transform: {position: [10, -2.15, -55]}
    collider: {shape: box, size: [2.8, 0.3, 18], material: paving}
    appearance: {color: wood, pattern: bricks, pattern_size: 1.4}
  - name: gale
    transform: {position: [10, 0, -55]}
    wind: {velocity: [-9, 0, 0], gust: 5, gust_period: 2.5, size: [22, 7, 16]}
  - name: windmill
    transform: {position: [19, -0.5, -55], rotation: [0, 0, 90]}
    rigid_body: {kind: kinematic, angular_velocity: [5, 0, 0]}
    collider:
      - {shape: cone, radius: 0.6, height: 1.2, position: [0, 0.3, 0]}
      - {shape: box, size: [0.9, 0.1, 6.4]}
      - {shape: box, size: [6.4, 0.1, 0.9]}
    appearance: {colors: [coral, white, white], pattern: plain}
  - transform: {position: [19.8, -2.4, -55]}
    collider: {shape: cylinder, radius: 0.4, height: 5}
    appearance: {color: white, accent: blue, pattern: stripes, pattern_size: 0.7}
  - {prefab: pier, transform: {position: [19.8, -6.9, -55]}, collider: {radius: 2, height: 4}}
  - {name: gem_4, prefab: gem, transform: {position: [10, -1.2, -55]}}

  # A ferry, and a turntable.
  - {prefab: floor, transform: {position: [10, -2.5, -67]}, collider: {size: [6, 1, 6]}}
  - {prefab: pier, transform: {position: [10, -6.5, -67]}}
  - {name: gate_2, prefab: gate, transform: {position: [10, -1.4, -66]}}
  - {prefab: posts, transform: {position: [10, -2, -66]}}
  - name: ferry
    transform: {position: [10, -2.25, -72.55]}
    platform: {path: [[10, -2.25, -72.55], [3, -2.25, -79.45]], speed: 4, acceleration: 2.5, pause: 2}
    collider:
      - {shape: box, size: [4, 0.5, 5], material: paving, rolling_friction: 0.3}
      - {shape: box, size: [0.3, 0.9, 5], position: [-2.15, 0.2, 0]}
      - {shape: box, size: [0.3, 0.9, 5], position: [2.15, 0.2, 0]}
    appearance: {colors: [violet, white, white], pattern_size: 1}
  - {name: gem_5, prefab: gem, transform: {position: [6.5, -1.1, -76]}}
  - {prefab: floor, transform: {position: [3, -2.5, -84]}, collider: {size: [6, 1, 4]}}
  - {name: gate_3, prefab: gate, transform: {position: [3, -1.4, -84]}}
  - {prefab: posts, transform: {position: [3, -2, -84]}}
  - name: turntable
    transform: {position: [3, -2.28, -90.5]}
    rigid_body: {kind: kinematic, angular_velocity: [0, 0.6, 0]}
    collider: {shape: cylinder, radius: 5.4, height: 0.5, material: paving}
    appearance: {color: violet, accent: "#c9b8f5"}
  - {prefab: pier, transform: {position: [3, -6.1, -90.5]}}
  - {name: gem_6, prefab: gem, transform: {position: [3, -1.2, -90.5]}}

  # Down the slope, onto the trampoline, and over to the island.
  - {prefab: floor, transform: {position: [3, -2.56, -97]}, collider: {size: [6, 1, 4]}}
  - {name: gate_4, prefab: gate, transform: {position: [3, -1.4, -97]}}
  - {prefab: posts, transform: {position: [3, -2.06, -97]}}
  - prefab: ramp
    transform: {position: [3, -3.8, -103.928], rotation: [-16.7, 0, 0]}
    collider: {size: [4, 0.5, 10.44]}
  - name: trampoline
    transform: {position: [3, -10.25, -115.5]}
    collider: {shape: cylinder, radius: 4.5, height: 0.5, material: rubber}
    appearance: {color: rose, accent: white, pattern: checker, pattern_size: 1.5}
  - transform: {position: [3, -9.5, -130]}
    collider: {shape: cylinder, radius: 8.5, height: 1, material: paving, rolling_friction: 0.3}
    appearance: {color: gold, accent: "#ffe9a3", pattern: checker, pattern_size: 1.5}
  - {prefab: pier, transform: {position: [3, -16, -130]}, collider: {radius: 7, height: 12}}
  - name: finish
    transform: {position: [3, -8, -130]}
    goal: {reason: All six gems are home.}
    collider: {shape: cylinder, radius: 6.5, height: 2, sensor: true}
    appearance: {color: lime}
  - name: flag
    transform: {position: [3, -9, -136]}
    collider:
      - {shape: cylinder, radius: 0.12, height: 7, position: [0, 3.5, 0]}
      - {shape: box, size: [3, 2, 0.06], position: [1.6, 5.9, 0]}
    appearance: {color: white, accent: ink, pattern: checker, pattern_size: 0.5}
