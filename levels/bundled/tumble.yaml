format: 1
name: Tumble
description: A T-handle spins about its middle axis, so it keeps flipping over. Tame it, and dock it.

settings: {gravity: [0, 0, 0]}

prefabs:
  panel:
    collider: {shape: box, size: [3.2, 7, 0.12]}
    appearance: {color: "#27479c", accent: sky, pattern: grid, pattern_size: 0.8, gloss: 0.8}

entities:
  - briefing:
      goal: Turn against the gold arrow, L, until the spin is gone. Then point the tip at the port and ease in.
      controls: ["W A S D: turn", "Q E: roll", "Space: thrust", "Shift: stop"]
      grab: false
    scenery: {theme: space}
    camera: {follow: handle, target: [0, 0.9, 0], distance: 10.5, pitch: 14}
    time_limit: {seconds: 150}

  # Its stem, along y, is the axis of the middle moment, and a spin about that one cannot last.
  - name: handle
    transform: {rotation: [0, 0, -90]}
    rigid_body: {mass: 200, angular_velocity: [4.5, 0.06, 0.06]}
    collider:
      - {shape: mesh, file: t_handle.obj}
      - {shape: sphere, radius: 0.3, position: [-1.95, 0, 0], sensor: true, collides_with: []}
      - {shape: sphere, radius: 0.3, position: [1.95, 0, 0], sensor: true, collides_with: []}
      - {shape: cylinder, radius: 0.3, height: 0.3, position: [0, 2.05, 0], sensor: true, collides_with: []}
    appearance: {colors: [white, coral, teal, amber], pattern: plain, opacity: 1, gloss: 0.6}
    annotation: {spin: true, polhode: true}
    avatar: {lives: 3, crash_speed: 2.5}
    flyer: {brake: 2.5, show_path: true}
    thruster: {force: [0, 300, 0], at: [0, -0.36, 0], flame: 1.8}
    gyro: {torque: 260, speed: 0.7, max_spin: 1}

  - name: port                # its y axis points into the station
    transform: {position: [-7, 0, -26], rotation: [-90, 0, 0]}
    goal: {max_speed: 1, max_spin: 0.4, max_tilt: 30, hold: 1, reason: Docked.}
    collider: {shape: cylinder, radius: 1.9, height: 2.4, sensor: true}
    appearance: {color: lime}
    annotation: {label: Port}
  - name: station
    transform: {position: [-7, 0, -27.6], rotation: [-90, 0, 0]}
    collider:
      - {shape: cylinder, radius: 2.7, height: 0.5}
      - {shape: cylinder, radius: 2, height: 0.6}
      - {shape: cylinder, radius: 2.3, height: 7, position: [0, 3.75, 0]}
      - {shape: cylinder, radius: 2.45, height: 0.6, position: [0, 3, 0]}
      - {shape: sphere, radius: 3.2, position: [0, 9, 0]}
      - {shape: box, size: [32, 0.5, 0.5], position: [0, 5.5, 0]}
    appearance: {colors: [amber, ink, white, coral, white, steel], pattern: plain, gloss: 0.5}
  - prefab: panel
    transform: {position: [-21, -3.8, -33]}
    repeat: {count: [3, 2, 1], step: [3.6, 7.6, 0]}
  - prefab: panel
    transform: {position: [-0.2, -3.8, -33]}
    repeat: {count: [3, 2, 1], step: [3.6, 7.6, 0]}
  - name: cargo               # adrift, and light enough to nudge aside
    transform: {position: [5, 1.5, -13], rotation: [20, 35, 10]}
    rigid_body: {mass: 15, angular_velocity: [0.3, 0.5, 0.1]}
    collider: {shape: box, size: [1.4, 0.9, 0.9]}
    appearance: {color: amber, accent: ink, pattern: stripes}
    repeat: {count: 3, step: [-7.5, -3, -3]}
