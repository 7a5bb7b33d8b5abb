# Stage B of `small`.
start_from: runs/small_a/last.safetensors
stage: B
data: {kind: rendered, crop: [384, 320], pool: 6000}
steps: 3000
batch: 16
optimizer: muon
learning_rate: 1.0e-4
decoder_rate_divisor: 50
weight_decay: 0.03
thin_weight: 4
silog_offset_px: 8
freeze_norms: true
workers: 7
validate_every: 10000
seed: 2
