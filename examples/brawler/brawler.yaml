name: brawler
prefabs:
  bolt:
    rigid_body: {mass: 1, gravity_scale: 0}
    collider: {shape: sphere, radius: 0.15}
    appearance: {color: gold, pattern: plain, glow: 1}
entities:
  - {collider: {shape: plane}, camera: {target: [0, 0, 1], distance: 17, pitch: 50}}
  - action: {name: fire, keys: [F, RShift], pad: X}
    briefing: {controls: ["W A S D F: red", "Up Left Down Right RShift: blue"], grab: false}
  - {name: red, transform: {position: [-5, 1, 0], rotation: [0, -90, 0]}, walker: {}, fighter: {}, appearance: {color: coral}}
  - {name: blue, transform: {position: [5, 1, 0], rotation: [0, 90, 0]}, walker: {player: 2}, fighter: {}, appearance: {color: blue}}
  - {transform: {position: [0, 0.6, -3]}, repeat: {count: 2, step: [0, 0, 6]}, rigid_body: {mass: 4}, collider: {shape: box, size: 1.2}}
