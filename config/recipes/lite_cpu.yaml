# The last stage of the shipped `lite`: an hour on one processor core. docs/models.md has the commands.
# It began from release 0.2's weights. Run as it is, it trains the shipped weights further.
start_from: lite
data: {kind: samples, path: runs/drafts, crop: [640, 192], pool: 5000, validation_frames: 48}
steps: 3229
batch: 2
optimizer: muon
learning_rate: 0.0004
weight_decay: 0.03
outlier_px: 8
thin_weight: 2
start_share: 0.25
freeze_norms: true
compile: true
workers: 0
validate_every: 100000
