# A short run for comparisons at equal budget: --set backbone=none, data.fraction=0.1, or start_from and stage.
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
