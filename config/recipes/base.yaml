# What the shipped lite and small share: training from nothing at a level rate. For one GPU of 80 GB.
size: lite
data: {kind: samples, path: runs/samples, crop: [640, 320], pool: 24000, validation_frames: 320}
steps: 40000
decay: false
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
