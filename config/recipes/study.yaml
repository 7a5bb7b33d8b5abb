# The short runs behind the model card's two studies, which lists the keys that each one changes.
size: small
stage: A
new_decoder: true
data: {kind: rendered, crop: [256, 192], scenes: 300, pool: 1200}
steps: 1000
batch: 8
optimizer: muon
learning_rate: 0.003
weight_decay: 0.03
silog_offset_px: 8
workers: 2
seed: 3
