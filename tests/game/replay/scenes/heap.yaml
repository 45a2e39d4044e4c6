# Turned bodies that fall into a heap, where one wrong bit soon shows. It needs few kernels.
name: Heap
entities:
  - collider: {shape: plane}
  - wind: {velocity: [5, 0, 0], gust: 4, gust_period: 1}
  - transform: {position: [0, 1, 0], rotation: [10, 25, 40]}
    rigid_body: {angular_velocity: [1, 2, 3], angular_damping: 0.1}
    collider: {shape: box, size: [0.8, 0.4, 0.6], density: 30}
    repeat: {count: [2, 4, 2], step: [1.1, 1.1, 1.1]}
  - transform: {position: [0.4, 6, 0.5], rotation: [70, 0, 15]}
    rigid_body: {}
    collider:
      - {shape: capsule, radius: 0.2, height: 1.2, density: 100, restitution: 0.4}
      - {shape: sphere, radius: 0.3, position: [0.1, 0.6, 0], density: 100}
    repeat: {count: 3, step: [0.1, 1.8, 0.1]}
