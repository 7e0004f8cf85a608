source: spin.cu
args: {y: {type: f32, size: n, role: inout}}
tune: {MICROSECONDS: [6, 4]}
launch: {entry: spin, grid: 1, block: 32}
reference: {config: {MICROSECONDS: 6}}
shapes: [{n: 32}]
