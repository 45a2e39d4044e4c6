format: 1
name: Rally
description: Two laps of tarmac, gravel and snow, against a ghost or a friend.

prefabs:
  car:
    rigid_body: {mass: 1100, center_of_mass: [0, -0.25, 0], angular_damping: 0.8}
    collider:
      - {shape: box, size: [1.7, 0.5, 3.7], position: [0, 0.05, 0], friction: 0.1}
      - {shape: box, size: [1.3, 0.5, 1.6], position: [0, 0.55, 0.4], friction: 0.1, density: 100}
    driver: {cornering: 12, steer_speed: 4}
    racer: {laps: 2}
    vehicle:
      engine: {max_torque: 300}
      gearbox: {shift_time: 0.1}
      wheels:
        - {position: [-0.86, -0.42, -1.2], radius: 0.38, width: 0.32, travel: 0.34, max_steer: 34}
        - {position: [0.86, -0.42, -1.2], radius: 0.38, width: 0.32, travel: 0.34, max_steer: 34}
        - {position: [-0.86, -0.42, 1.2], radius: 0.38, width: 0.32, travel: 0.34}
        - {position: [0.86, -0.42, 1.2], radius: 0.38, width: 0.32, travel: 0.34}

entities:
  - file: rally_track.glb  # from tools/rally_track.py, with its gates, surfaces and loose things
  - name: red
    prefab: car
    transform: {position: [-1.5, 2.7, 30]}
    appearance: {model: "rally_cars.glb#red"}
  - name: blue
    prefab: car
    transform: {position: [4.2, 2.7, 27]}
    appearance: {model: "rally_cars.glb#blue"}
    driver: {player: 2}
  - camera: {follow: red, target: [0, 1.4, 0], chase: true, distance: 8, pitch: 13, fov: 62}
  - camera: {follow: blue, target: [0, 1.4, 0], chase: true, distance: 8, pitch: 13, fov: 62, player: 2, active: false}
  - action: {name: recover, label: Back on the road, keys: [X, Backslash], pad: RShoulder}
  - action: {name: move_y, label: Accelerate / Brake, keys: [W -S, Up -Down], pad: RTrigger -LTrigger Up -Down}
  - action: {name: jump, label: Handbrake, keys: [Space, Slash RCtrl], pad: A}
  - scenery: {theme: day, fog: 700}
    time_limit: {seconds: 110}
    briefing:
      goal: Finish two laps, and beat the ghost.
      controls: ["W A S D: drive", "Space: handbrake", "X: back on the road", "Up Left Down Right: local player 2"]
      grab: false
