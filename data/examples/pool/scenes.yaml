# A small pool table, seen from above.
view: overhead
scale: m
future: 2.0
objects:
  - {object: cue ball, color: white, radius: 0.0286}
  - {object: red ball, color: red, radius: 0.0286}
  - {object: blue ball, color: blue, radius: 0.0286}
  - {object: yellow ball, color: yellow, radius: 0.0286}
  - {object: eight ball, color: black, radius: 0.0286}
fixed:
  - {name: cushion, line: [[0, 0], [1.3, 0], [1.3, 0.7], [0, 0.7], [0, 0]]}
regions:
  - {name: top pocket, center: [1.27, 0.67], radius: 0.06, swallows: true}
  - {name: bottom pocket, center: [1.27, 0.03], radius: 0.06, swallows: true}
