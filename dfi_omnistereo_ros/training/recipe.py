"""Everything that decides a training run. A recipe file holds these keys."""

from dataclasses import dataclass, field
from typing import Literal

from ..errors import InputError
from ..files import STRICT, PathLike, read_yaml, validated

_POSITIVE = (
    *("steps", "epochs", "minutes", "batch", "accumulate", "iterations", "validate_every"),
    *("learning_rate", "decoder_rate_divisor", "thin_weight", "outlier_px", "gamma"),
)


@dataclass(frozen=True)
class Data:
    __pydantic_config__ = STRICT
    # samples: what the render command wrote. bag: no labels; start_from is the teacher.
    kind: Literal["rendered", "samples", "helvipad", "folder", "bag"] = "rendered"
    path: str | None = None  # all but rendered
    rig: str | None = None  # bag: the rig file
    top: str | None = None  # bag: the topics, if in doubt
    bottom: str | None = None
    labels: Literal["corrected", "legacy"] = "corrected"  # helvipad
    align: bool = False  # helvipad: align each pair before matching (a folder's pairs always are)
    fraction: float = 1.0  # share of the training frames or scenes that is used
    scenes: int = 1_000_000  # rendered: how many there are, with several views each
    cache: str | None = None  # rendered: a folder that keeps the samples, so that each is rendered once
    crop: tuple[int, int] | None = None  # height and width; whole frames if null
    pool: int = 0  # keep this many recent samples on the device and draw batches from them, never waiting for new ones
    # paper: one change of colour for both views. cameras: the faults of real cameras, in each view apart.
    augment: Literal["none", "paper", "cameras"] = "cameras"
    validation_frames: int = 200  # at most, spread over the validation split

    def __post_init__(self) -> None:
        if not 0 < self.fraction <= 1:
            raise InputError(f"fraction must be above 0 and at most 1, not {self.fraction}")
        if (self.kind == "rendered") == bool(self.path):
            raise InputError("path is needed for all data but rendered, and only for those")
        if (self.kind == "bag") != bool(self.rig):
            raise InputError("rig is needed for a bag, and only for that")
        if self.cache and self.kind != "rendered":
            raise InputError("cache is for rendered data only")
        if self.kind == "rendered" and not self.crop:
            raise InputError("rendered data needs a crop")
        if self.crop and any(side < 32 or side % 32 for side in self.crop):
            raise InputError(f"crop must be multiples of 32, not {self.crop}")
        if min(self.scenes, self.validation_frames) < 1 or self.pool < 0:
            raise InputError("scenes and validation_frames must be positive, and pool not negative")


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = STRICT
    size: Literal["lite", "small", "helvipad", "column"] | None = None  # start a new network of this design ...
    start_from: str | None = None  # ... or fine-tune this preset or checkpoint
    backbone: str | None = None  # with size: another foundation model, by hub name or folder, or "none"
    head_from: str | None = None  # with size: weights to take where they fit; IGEV-Stereo's for helvipad
    stage: Literal["A", "B"] = "A"  # A: L1 loss, foundation model frozen. B: SILog loss, its decoder trained too
    new_decoder: bool = False  # train the decoder in stage A as well, as one that is not pretrained needs
    data: Data = field(default_factory=lambda: Data(crop=(384, 320)))
    steps: int | None = None  # the run's length, in optimizer steps ...
    epochs: float | None = None  # ... or in passes over the data
    minutes: float | None = None  # hurry the schedule so that it ends within this time
    batch: int = 8  # per process
    accumulate: int = 1  # batches per step
    iterations: int | None = None  # of the refinement; the network's own count if null
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = 2e-4  # the peak of a linear one-cycle schedule with 1% warm-up
    decoder_rate_divisor: float = 50.0  # stage B
    weight_decay: float = 1e-5
    gamma: float = 0.9  # the first iteration's loss counts gamma ** 15 times as much as the last one's
    outlier_px: float | None = None  # stage A: errors beyond this count only by their logarithm
    silog_offset_px: float = 0.0  # added before the logarithm, where labels reach 0 (the sky)
    photometric_weight: float = 0.0  # of the loss that compares the two images
    thin_weight: float = 1.0  # how much more the pixels of thin things count; needs dense labels
    start_share: float = 0.0  # of start_from in the final weights, which keeps what the new data does not teach
    freeze_norms: bool = False  # keep the 2D batch norms' statistics
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    workers: int = 1
    validate_every: int = 1000  # steps
    save_every_seconds: float = 120.0
    seed: int = 0

    def __post_init__(self) -> None:
        for first, second in (("size", "start_from"), ("steps", "epochs")):
            if (getattr(self, first) is None) == (getattr(self, second) is None):
                raise InputError(f"give exactly one of {first} and {second}")
        if self.start_from and (self.backbone or self.head_from):
            raise InputError("backbone and head_from go with size, not with start_from")
        if not 0 <= self.start_share < 1 or (self.start_share and not self.start_from):
            raise InputError("start_share must be at least 0 and below 1, and goes with start_from")
        if self.data.kind == "bag" and not self.start_from:
            raise InputError("a bag has no labels, so it needs start_from as its teacher")
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and value <= 0:
                raise InputError(f"{name} must be positive, not {value}")
        for name in ("weight_decay", "silog_offset_px", "photometric_weight", "workers", "seed"):
            if getattr(self, name) < 0:
                raise InputError(f"{name} must not be negative")

    @classmethod
    def load(cls, path: PathLike, overrides: dict[str, object] | None = None) -> "Recipe":
        """`overrides` replace keys of the file; those of the data section are written `data.key`."""
        values = read_yaml(path)
        for key, value in (overrides or {}).items():
            if key.startswith("data."):
                values["data"] = {**(values.get("data") or {}), key.removeprefix("data."): value}
            else:
                values[key] = value
        return validated(cls, values, path)
