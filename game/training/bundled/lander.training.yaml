ticks_per_step: 3
observe:
  - {of: pad.position, from: lander, in: lander, scale: 0.02}
  - {of: lander.velocity, in: lander, scale: 0.1}
  - {of: lander.angular_velocity, in: lander}
  - lander.up
  - {of: lander.flyer.burnt, scale: 0.05}
  - {from: lander, max_distance: 40, rays: [[0, -1, 0], [1, -1, 0], [-1, -1, 0], [0, -1, 1], [0, -1, -1], [0, 0, -1]]}
act: [{input: jump, button: true}, {input: move_x}, {input: move_y}, {input: turn}]
reward: [{of: pad.position.length, from: lander, change: true, weight: -1}]
won: 100
lost: -100
