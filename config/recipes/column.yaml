# The `column` design from nothing, for one GPU of 80 GB and 3,000 scenes from `render`. It has never run on a GPU.
# Add --set backbone=facebook/dinov2-small for a context encoder.
size: column
new_decoder: true
data: {kind: samples, path: runs/samples, crop: [640, 320], pool: 24000, validation_frames: 320}
steps: 50000
batch: 16
optimizer: muon
learning_rate: 0.004
weight_decay: 0.03
gamma: 1
outlier_px: 8
thin_weight: 2
compile: true
workers: 0
validate_every: 10000
