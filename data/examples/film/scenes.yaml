# A shot on a small pool table, rendered by tests/support/example_film.py. Positions are the film's pixels.
video: shot.mp4
scale: {corners: [[150, 92], [650, 92], [735, 372], [65, 372]], size: [1.6, 0.8]}
objects:
  - {object: cue ball, at: [227, 179]}
  - {object: red ball, at: [497, 179]}
  - {object: yellow ball, at: [569, 294]}
regions:
  - {name: far left pocket, aliases: [pocket], center: [150, 92], radius: 17, swallows: true}
  - {name: far right pocket, aliases: [pocket], center: [650, 92], radius: 17, swallows: true}
  - {name: near right pocket, aliases: [pocket], center: [735, 372], radius: 27, swallows: true}
  - {name: near left pocket, aliases: [pocket], center: [65, 372], radius: 27, swallows: true}
