# Stage A of the shipped `small` weights, under torchrun --nproc-per-node 2 on two processor cores.
size: small
head_from: lite
stage: A
new_decoder: true
data: {kind: rendered, crop: [256, 192], scenes: 8000, cache: runs/scenes}
steps: 100000
minutes: 22
batch: 6
optimizer: muon
learning_rate: 0.0005
weight_decay: 0.03
thin_weight: 2
compile: true
workers: 0
validate_every: 100000
seed: 11
