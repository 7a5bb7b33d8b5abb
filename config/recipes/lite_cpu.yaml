# The last leg of the shipped `lite` weights, under torchrun --nproc-per-node 2 on two processor cores.
# docs/models.md lists the legs before it. Run as it is, it trains the shipped weights further.
start_from: lite
data: {kind: rendered, crop: [352, 288], scenes: 4000, cache: runs/scenes}
steps: 100000
minutes: 78
batch: 4
optimizer: muon
learning_rate: 0.0012
weight_decay: 0.03
thin_weight: 2
freeze_norms: true
compile: true
workers: 0
validate_every: 100000
seed: 21
