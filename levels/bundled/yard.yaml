format: 1
name: Windy yard
description: A gusty wind carries off the empty cartons and a beach ball, and leaves the crates standing.

materials:
  concrete: {friction: 0.7}
  timber: {density: 450, friction: 0.6}
  cardboard: {density: 4, friction: 0.4}

prefabs:
  crate:
    rigid_body: {}
    collider: {shape: box, size: [0.8, 0.8, 0.8], material: timber}
  carton:
    rigid_body: {}
    collider: {shape: box, size: [0.6, 0.5, 0.6], material: cardboard}

entities:
  - name: ground
    collider: {shape: plane, material: concrete}
  - name: wind
    wind: {velocity: [9, 0, 0.5], gust: 4}

  - name: end_wall
    transform: {position: [12, 1, 0]}
    collider: {shape: box, size: [0.4, 2, 16.4], material: concrete}
  - name: side_wall
    transform: {position: [1.8, 0.6, -8]}
    collider: {shape: box, size: [20, 1.2, 0.4], material: concrete}
    repeat: {count: 2, step: [0, 0, 16]}

  - name: beach_ball
    transform: {position: [-7, 2, 0]}
    rigid_body: {mass: 0.15}
    collider: {shape: sphere, radius: 0.35, restitution: 0.6, rolling_friction: 0.02}

  - name: carton              # five stacks, four high
    prefab: carton
    transform: {position: [-4, 0.25, -2]}
    repeat: {count: [1, 4, 5], step: [0, 0.5, 1]}

  - name: crate               # six stacks, four high
    prefab: crate
    transform: {position: [3, 0.4, -5.5]}
    repeat: {count: [3, 4, 2], step: [0.9, 0.8, 0.9]}
  - name: tower
    prefab: crate
    transform: {position: [5, 0.4, 4.5], rotation: [0, 25, 0]}
    repeat: {count: 6, step: [0, 0.8, 0]}

expect:
  - {at: 1, entity: beach_ball, speed: {above: 2}}
  - {at: 1, entity: carton_3, speed: {above: 0.5}}
  - {at: 10, entity: tower_5, speed: {below: 0.05}}
