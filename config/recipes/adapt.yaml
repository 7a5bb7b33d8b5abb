# Fine-tune on your own recording, without labels. Set data.path and data.rig.
start_from: lite
data: {kind: bag, path: my_bag, rig: rig.yaml, crop: [256, 160], augment: paper}
steps: 300
batch: 6
optimizer: muon
learning_rate: 3.0e-4
photometric_weight: 10
freeze_norms: true
workers: 0
validate_every: 100
