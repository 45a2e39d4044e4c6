ticks_per_step: 4
max_steps: 1700
observe:
  - {of: red.velocity, in: red, scale: 0.05}
  - {of: red.angular_velocity, in: red}
  - {of: red.position, scale: 0.01}
  - red.rotation
  - {of: red.racer.gate, scale: 0.1}
  - {from: red, max_distance: 60, rays: [[-2, -0.1, -1], [-0.6, -0.05, -1], [0, -0.03, -1], [0.6, -0.05, -1], [2, -0.1, -1]]}
act: [{input: move_y}, {input: move_x}, {input: jump, button: true}]
reward:                       # for each gate that it passes
  - {of: red.racer.gate, change: true}
  - {of: red.racer.lap, change: true, weight: 22}
won: 20
