# Stage B of `small`, on one processor core.
start_from: runs/small_a/last.safetensors
stage: B
data: {kind: rendered, crop: [352, 288], scenes: 3000, cache: runs/scenes}
steps: 200
batch: 4
optimizer: muon
learning_rate: 5.0e-5
decoder_rate_divisor: 50
weight_decay: 0.03
thin_weight: 2
silog_offset_px: 8
freeze_norms: true
workers: 0
validate_every: 100000
seed: 13
