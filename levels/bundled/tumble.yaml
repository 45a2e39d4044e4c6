format: 1
name: Tumble
description: A T-handle spins about its middle axis, so it keeps flipping over. Tame it, and dock it.

settings: {gravity: [0, 0, 0]}

entities:
  - briefing:
      goal: Stop the spin with S, which fights the gold arrow. Then point the tip into the port, and ease in.
      controls: ["W A S D: turn", "Q E: roll", "Space: thrust", "Shift: stop"]
      grab: false
    scenery: {theme: space}
    camera: {follow: handle, target: [0, 0.9, 0], distance: 9, pitch: 17}
    time_limit: {seconds: 150}

  # Its stem, along y, is the axis of the middle moment, and a spin about that one cannot last.
  - name: handle
    transform: {rotation: [0, 0, -90]}
    rigid_body: {mass: 200, angular_velocity: [4.5, 0.06, 0.06]}
    collider:
      - {shape: mesh, file: t_handle.obj}
      - {shape: sphere, radius: 0.3, position: [-1.95, 0, 0], sensor: true, collides_with: []}
      - {shape: sphere, radius: 0.3, position: [1.95, 0, 0], sensor: true, collides_with: []}
      - {shape: cylinder, radius: 0.3, height: 0.3, position: [0, 2.2, 0], sensor: true, collides_with: []}
    appearance: {colors: [white, coral, teal, amber], pattern: plain, opacity: 1, gloss: 0.6}
    annotation: {spin: true, polhode: true}
    avatar: {lives: 3, crash_speed: 2.5}
    flyer: {brake: 2.5, show_path: true}
    thruster: {force: [0, 300, 0], at: [0, -0.36, 0], flame: 1.8}
    gyro: {torque: 260, speed: 0.7, max_spin: 1}

  - name: port                # its y axis points into the station
    transform: {position: [10, 0, -18.9], rotation: [-90, -55, 0]}
    goal: {max_speed: 1, max_spin: 0.4, max_tilt: 30, hold: 1, reason: Docked.}
    collider: {shape: cylinder, radius: 2.1, height: 2.4, sensor: true}
    appearance: {color: lime}
    annotation: {label: Port}
  - name: station
    transform: {position: [11.1, 0, -19.65], rotation: [-90, -55, 0]}
    collider:
      - {shape: cylinder, radius: 2.7, height: 0.5}
      - {shape: cylinder, radius: 2.1, height: 0.6}
      - {shape: cylinder, radius: 2.3, height: 7, position: [0, 3.75, 0]}
      - {shape: cylinder, radius: 2.45, height: 0.6, position: [0, 3, 0]}
      - {shape: sphere, radius: 3.2, position: [0, 9, 0]}
      - {shape: box, size: [27, 0.5, 0.5], position: [0, 5.5, 0]}
    appearance: {colors: [amber, ink, white, coral, white, steel], pattern: plain, gloss: 0.5}
  - name: panels
    transform: {position: [15.6, 0, -22.8], rotation: [0, -55, 0]}
    collider:
      - {shape: box, size: [9, 3.6, 0.12], position: [-9, 2.2, 0]}
      - {shape: box, size: [9, 3.6, 0.12], position: [-9, -2.2, 0]}
      - {shape: box, size: [9, 3.6, 0.12], position: [9, 2.2, 0]}
      - {shape: box, size: [9, 3.6, 0.12], position: [9, -2.2, 0]}
    appearance: {color: "#27479c", accent: sky, pattern: grid, pattern_size: 0.9, gloss: 0.8}
  - name: cargo               # adrift, and light enough to nudge aside
    transform: {position: [-8, 1, -10], rotation: [20, 35, 10]}
    rigid_body: {mass: 15, angular_velocity: [0.3, 0.5, 0.1]}
    collider: {shape: box, size: [1.4, 0.9, 0.9]}
    appearance: {color: amber, accent: ink, pattern: stripes}
    repeat: {count: 3, step: [3, -2.5, -4]}
