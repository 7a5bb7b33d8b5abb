# `lite` from nothing, for a GPU and 8 processor cores. It has never been run to the end.
size: lite
data: {kind: rendered, crop: [384, 320], pool: 12000}
steps: 60000
batch: 32
iterations: 2
optimizer: muon
learning_rate: 0.005
weight_decay: 0.03
thin_weight: 2
compile: true
workers: 7
validate_every: 10000
