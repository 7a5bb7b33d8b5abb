# The last leg of the shipped `lite` weights, on two processor cores. Run as it is, it trains them further.
start_from: lite
data: {kind: rendered, crop: [256, 160], pool: 12000}
steps: 60000
minutes: 58
batch: 8
optimizer: muon
learning_rate: 0.002
weight_decay: 0.03
thin_weight: 4
compile: true
workers: 1
validate_every: 10000
seed: 7
