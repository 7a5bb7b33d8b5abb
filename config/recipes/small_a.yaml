# Stage A of `small`, for a GPU and 8 processor cores.
size: small
stage: A
new_decoder: true
data: {kind: rendered, crop: [384, 320], pool: 12000}
steps: 60000
batch: 16
optimizer: muon
learning_rate: 0.003
weight_decay: 0.03
thin_weight: 4
compile: true
workers: 7
validate_every: 10000
seed: 1
