# Stage B as published, from stage A's best checkpoint.
start_from: runs/paper_a/best.safetensors
stage: B
data: {kind: helvipad, path: helvipad, labels: corrected, augment: paper, validation_frames: 100000}
epochs: 12
batch: 1
learning_rate: 2.0e-5
decoder_rate_divisor: 50
weight_decay: 1.0e-5
freeze_norms: true
workers: 4
validate_every: 10000
