# The last stage of the shipped `small`, on one processor core. With --set size=lite it is that of `lite`, and the
# two runs differ only in the foundation model. `make weights` runs both; see docs/models.md.
size: small
head_from: runs/lite_cpu/last.safetensors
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
