# A short run for comparisons at equal budget: --set backbone=none, --set data.fraction=0.1, or both.
size: small
stage: A
new_decoder: true
data: {kind: rendered, crop: [256, 192], scenes: 900, cache: runs/scenes}
steps: 600
batch: 6
optimizer: muon
learning_rate: 0.004
weight_decay: 0.03
thin_weight: 2
compile: true
workers: 0
seed: 11
