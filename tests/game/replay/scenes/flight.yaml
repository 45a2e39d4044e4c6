# Bodies that touch nothing, under every force but water's. It runs with each integrator.
name: Flight
settings: {gravity: [0, -1, 0]}
entities:
  - wind: {velocity: [3, 0, 1], gust: 2, gust_period: 1.5}
  - {name: star, transform: {position: [0, 40, 0]}, attractor: {strength: 500}}
  - name: plate
    transform: {position: [20, 0, 0], rotation: [10, 20, 30]}
    rigid_body: {angular_velocity: [0.1, 0.2, 6], angular_damping: 0.05}
    collider: {shape: box, size: [2, 0.1, 1]}
  - name: ball
    rigid_body: {velocity: [5, 5, 0], angular_velocity: [0, 20, 0], magnus: 0.3, linear_damping: 0.1}
    collider: {shape: sphere, radius: 0.2, density: 50}
  - name: rocket
    transform: {position: [-20, 0, 0], rotation: {axis: [1, 0, 1], degrees: 25}}
    rigid_body: {}
    collider: {shape: capsule, radius: 0.3, height: 2, density: 20}
    constant_force: {force: [0, 30, 0], space: body, at: [0.02, -1, 0]}
