# polhode play examples/car.yaml
name: car
description: Drive over the ramp, across the ice and through the crates.
entities:
  - collider: {shape: plane}
  - name: car
    transform: {position: [0, 0.7, 0]}
    rigid_body: {mass: 1200}
    collider:
      - {shape: box, size: [1.7, 0.5, 4]}
      - {shape: box, size: [1.4, 0.45, 1.8], position: [0, 0.47, 0.3], density: 100}
    appearance: {color: coral, pattern: plain}
    driver:
  - transform: {position: [0, 0.5, -30], rotation: [10, 0, 0]}
    collider: {shape: box, size: [5, 0.2, 8]}
  - transform: {position: [0, -0.09, -80]}
    collider: {shape: box, size: [30, 0.2, 30], friction: 0.02}
  - name: crate
    transform: {position: [-2, 0.4, -120]}
    repeat: {count: [5, 3, 1], step: [1, 0.8, 0]}
    rigid_body: {mass: 15}
    collider: {shape: box, size: 0.8}
  - camera: {follow: car, chase: true, distance: 9}
