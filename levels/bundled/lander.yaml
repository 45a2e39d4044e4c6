format: 1
name: Lander
description: Fly over the pass in a crosswind, and set down gently before the fuel runs out.

settings: {gravity: [0, -3.7, 0]}

prefabs:
  pad:
    collider:
      - {shape: cylinder, radius: 7, height: 0.6, friction: 1}
      - {shape: cylinder, radius: 5.6, height: 0.62, friction: 1}
      - {shape: cylinder, radius: 5, height: 0.64, friction: 1}
      - {shape: cylinder, radius: 1.2, height: 0.66, friction: 1}
    appearance: {colors: [slate, white, slate, white], pattern: plain}
  fuel:
    pickup: {required: false, fuel: 10}
    collider:
      - {shape: sphere, radius: 3, sensor: true}
      - {shape: capsule, radius: 0.7, height: 2.6, sensor: true}
    appearance: {colors: [sky, white], opacity: 0.5, glow: 0.5}
  crag:
    collider:
      shape: hull
      points: [[-2, -4, -1.6], [2.2, -4, -1.2], [1.5, -4, 2], [-1.7, -4, 1.7], [-1.1, 3.4, -0.6], [0.9, 4.6, -0.5],
               [0.6, 2.9, 1.1], [-0.2, 6, 0]]
    appearance: {color: "#6b5a80", pattern: plain}
  jet:                        # mounted high, so it tips the craft, and the main engine then pushes sideways too
    thruster: {body: lander, burn: 0.15, flame: 1.3}

entities:
  - briefing:
      goal: Touch down on the green pad, slower than 3.5 m/s. The blue cells on the way hold fuel.
      controls: ["Space: engine", "W A S D: side jets", "Q E: turn", "Shift: steady"]
      grab: false
    scenery: {theme: dusk, sun: [-0.45, 1, 0.15], fog: 700}     # a high sun: the shadow shows where you are
    camera: {follow: lander, target: [0, 1, 0], distance: 18, pitch: 16, fov: 56, chase: true}
  - wind: {velocity: [-9, 0, 0], gust: 4, gust_period: 5}

  - name: lander
    transform: {position: [0, 14.33, 60]}
    avatar: {lives: 1, crash_speed: 3.5}
    flyer: {fuel: 18, brake: 2, show_path: true}
    gyro: {torque: 5000, speed: 1.2, pitch: "", yaw: turn, roll: "", upright: 1.5}
    annotation: {}
    rigid_body: {mass: 600}
    collider:
      - {shape: cylinder, radius: 1.15, height: 0.9}
      - {shape: sphere, radius: 0.9, position: [0, 0.85, 0], density: 300}
      - {shape: cylinder, radius: 0.98, height: 0.22, position: [0, 1, 0], density: 300}
      - {shape: cone, radius: 0.5, height: 0.8, position: [0, -0.6, 0]}
      - {shape: capsule, radius: 0.09, height: 2, position: [1.15, -0.85, 1.15], rotation: [-35, 45, 0]}
      - {shape: capsule, radius: 0.09, height: 2, position: [1.15, -0.85, -1.15], rotation: [-35, 135, 0]}
      - {shape: capsule, radius: 0.09, height: 2, position: [-1.15, -0.85, -1.15], rotation: [-35, 225, 0]}
      - {shape: capsule, radius: 0.09, height: 2, position: [-1.15, -0.85, 1.15], rotation: [-35, 315, 0]}
      - {shape: cylinder, radius: 0.32, height: 0.12, position: [1.53, -1.64, 1.53], friction: 1}
      - {shape: cylinder, radius: 0.32, height: 0.12, position: [1.53, -1.64, -1.53], friction: 1}
      - {shape: cylinder, radius: 0.32, height: 0.12, position: [-1.53, -1.64, -1.53], friction: 1}
      - {shape: cylinder, radius: 0.32, height: 0.12, position: [-1.53, -1.64, 1.53], friction: 1}
    appearance:
      colors: [gold, white, coral, rubber, white, white, white, white, coral, coral, coral, coral]
      pattern: plain
      gloss: 0.7
  - name: engine
    thruster: {body: lander, force: [0, 4600, 0], at: [0, -1, 0], flame: 3.2}
  - {prefab: jet, thruster: {action: move_y, force: [0, 0, -1100], at: [0, 1, 1]}}
  - {prefab: jet, thruster: {action: -move_y, force: [0, 0, 1100], at: [0, 1, -1]}}
  - {prefab: jet, thruster: {action: move_x, force: [1100, 0, 0], at: [-1, 1, 0]}}
  - {prefab: jet, thruster: {action: -move_x, force: [-1100, 0, 0], at: [1, 1, 0]}}

  - name: island
    collider: {shape: heightfield, file: island.png, size: 220, height: 48, friction: 0.9}
    appearance: {color: "#cfb09a", accent: "#6b5270"}
  - name: sea
    transform: {position: [0, 4, 0]}
    hazard: {reason: Ditched in the sea}
    collider: {shape: plane}
    appearance: {color: "#2c4a7c", accent: "#3a5f96", pattern: speckle, pattern_size: 4, gloss: 0.8}
  - {prefab: crag, transform: {position: [-14, 9, 42], rotation: [0, 0, 0]}, collider: {scale: 1}}
  - {prefab: crag, transform: {position: [-18, 10, 45], rotation: [0, 130, 0]}, collider: {scale: 0.6}}
  - {prefab: crag, transform: {position: [15, 8, 36], rotation: [0, 260, 0]}, collider: {scale: 1.3}}
  - {prefab: crag, transform: {position: [19, 8, 39], rotation: [0, 30, 0]}, collider: {scale: 0.7}}
  - {prefab: crag, transform: {position: [-11, 16, 17], rotation: [0, 160, 0]}, collider: {scale: 1.5}}
  - {prefab: crag, transform: {position: [17, 14, 12], rotation: [0, 290, 0]}, collider: {scale: 1.1}}
  - {prefab: crag, transform: {position: [-9, 14, -18], rotation: [0, 60, 0]}, collider: {scale: 1.2}}
  - {prefab: crag, transform: {position: [-5, 10, -23], rotation: [0, 190, 0]}, collider: {scale: 0.7}}
  - {prefab: crag, transform: {position: [29, 10, -24], rotation: [0, 320, 0]}, collider: {scale: 1.6}}
  - {prefab: crag, transform: {position: [-4, 12, -52], rotation: [0, 90, 0]}, collider: {scale: 1.4}}
  - {prefab: crag, transform: {position: [40, 6, -66], rotation: [0, 220, 0]}, collider: {scale: 1.8}}
  - {prefab: crag, transform: {position: [30, 6, -82], rotation: [0, 350, 0]}, collider: {scale: 1.3}}
  - {prefab: pad, transform: {position: [0, 12.3, 60]}}
  - {name: fuel_1, prefab: fuel, transform: {position: [0, 23, 32]}}
  - {name: fuel_2, prefab: fuel, transform: {position: [5, 29, 2]}}
  - {name: fuel_3, prefab: fuel, transform: {position: [13, 28, -28]}}
  - name: pad
    prefab: pad
    transform: {position: [18, 18.3, -52]}
    goal: {max_speed: 0.5, max_tilt: 15, hold: 1, reason: Down in one piece.}
    appearance: {colors: [teal, white, teal, white], glow: 0.2}
  - {transform: {position: [18, 25, -59]}, annotation: {label: Land here}}
  - name: beacon
    transform: {position: [12.4, 19.5, -57.6]}
    collider:
      - {shape: cylinder, radius: 0.1, height: 3, sensor: true, collides_with: []}
      - {shape: sphere, radius: 0.35, position: [0, 1.6, 0], sensor: true, collides_with: []}
    appearance: {colors: [white, lime], opacity: 1, glow: 0.9}
    repeat: {count: [2, 1, 2], step: [11.2, 0, 11.2]}
