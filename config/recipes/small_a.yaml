# Stage A of `small`, on one processor core: the head of `lite`, with a new decoder for the foundation model.
size: small
head_from: lite
stage: A
new_decoder: true
data: {kind: rendered, crop: [352, 288], scenes: 3000, cache: runs/scenes}
steps: 100000
minutes: 27
batch: 4
optimizer: muon
learning_rate: 0.0005
weight_decay: 0.03
thin_weight: 2
freeze_norms: true
compile: true
workers: 0
validate_every: 100000
seed: 12
