# The last leg of the shipped `lite` weights, under torchrun --nproc-per-node 2 on two processor cores.
# docs/models.md lists the legs before it. Run as it is, it trains the shipped weights further.
start_from: lite
data: {kind: rendered, crop: [256, 192], scenes: 8000, cache: runs/scenes}
steps: 100000
minutes: 35
batch: 6
optimizer: muon
learning_rate: 0.0012
weight_decay: 0.03
thin_weight: 2
compile: true
workers: 0
validate_every: 100000
seed: 11
