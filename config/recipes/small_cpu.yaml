# The shipped `small`, from the shipped `lite`: 40 minutes on one processor core. docs/models.md has the commands.
# With --set backbone=none it is the same training without the foundation model.
size: small
head_from: lite
new_decoder: true
data: {kind: samples, path: runs/more_drafts, crop: [640, 192], pool: 5000, validation_frames: 30}
steps: 1500
batch: 2
optimizer: muon
learning_rate: 0.0002
weight_decay: 0.03
outlier_px: 4
thin_weight: 3
freeze_norms: true
compile: true
workers: 0
validate_every: 100000
