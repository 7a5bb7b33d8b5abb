# Stage A as published. Set data.path, and head_from to IGEV-Stereo's SceneFlow weights.
size: helvipad
stage: A
head_from: sceneflow.pth
data: {kind: helvipad, path: helvipad, labels: corrected, augment: paper, validation_frames: 100000}
epochs: 20
batch: 2
learning_rate: 2.0e-4
weight_decay: 1.0e-5
freeze_norms: true
workers: 4
validate_every: 10000
