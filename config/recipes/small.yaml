# The shipped small: as lite.yaml, with the foundation model added.
size: small
head_from: runs/base/last.safetensors
new_decoder: true
data: {kind: samples, path: runs/samples, crop: [640, 320], pool: 24000, validation_frames: 320}
steps: 14000
batch: 16
iterations: 2
optimizer: muon
learning_rate: 0.004
weight_decay: 0.03
gamma: 1
outlier_px: 8
thin_weight: 2
compile: true
workers: 0
validate_every: 10000
seed: 1
