# A ramp, a shelf and a basket, seen from the side. y is up.
view: side
scale: m
future: 1.0
objects:
  - {object: red ball, color: red, shape: ball, radius: 0.06}
  - {object: blue ball, color: blue, shape: ball, radius: 0.05}
  - {object: green box, color: green, shape: box, outline: [[-0.055, -0.055], [0.055, -0.055], [0.055, 0.055], [-0.055, 0.055]]}
fixed:
  - {name: floor, aliases: [ground], line: [[0, 0], [2.4, 0]]}
  - {name: wall, line: [[0, 0], [0, 1.4]]}
  - {name: wall, line: [[2.4, 0], [2.4, 1.4]]}
  - {name: ramp, line: [[0, 1.2], [0.45, 0.88], [0.75, 0.75]]}
  - {name: shelf, line: [[0.75, 0.75], [1.1, 0.75]]}
  - {name: basket, line: [[1.28, 0.22], [1.31, 0.01], [1.69, 0.01], [1.72, 0.22]], radius: 0.008}
regions:
  - {name: basket, outline: [[1.32, 0.02], [1.68, 0.02], [1.69, 0.13], [1.31, 0.13]]}
