"""One stage of training, on Accelerate: mixed precision, accumulation, and many processes under `torchrun`."""

import math
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..backends.runtime import choose_dtype
from ..errors import InputError, missing_extra
from ..files import atomic
from ..model.loading import checkpoint
from ..model.network import StereoNetwork
from .augment import augment
from .batches import Batch, Batches, cached_batches, fresh_batches, load_groups, pooled_batches
from .losses import photometric_loss, total_loss
from .optimizer import make_optimizer, schedule
from .preparation import build_network, open_data
from .recipe import Recipe

with missing_extra("train"):
    from accelerate import Accelerator, DistributedDataParallelKwargs
    from torch.utils.tensorboard import SummaryWriter

_MAX_SKIPPED_IN_A_ROW = 100
_FREE_TO_CHANGE = ("workers", "compile", "validate_every", "save_every_seconds")  # between a run and its resumption


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best: float = math.inf  # in validation: depth MAE, or the photometric error where there are no labels
    finished: bool = False


class Objective(nn.Module):
    """Network and loss as one module, so that they compile as one graph."""

    def __init__(self, network: StereoNetwork, recipe: Recipe):
        super().__init__()
        self.network, self.recipe = network, recipe

    def forward(self, top: Tensor, bottom: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        recipe = self.recipe
        iterations = recipe.iterations or self.network.conventions.iterations
        prediction = self.network(top, bottom, iterations, cyclic=recipe.data.crop is None)
        loss, error = total_loss(prediction, label, recipe)
        if recipe.photometric_weight:
            loss = loss + recipe.photometric_weight * photometric_loss(top, bottom, prediction.disparity)
        return loss, error


class Trainer:
    """Writes `best.safetensors`, `last.safetensors`, `resume.pt` and TensorBoard logs to `folder`."""

    def __init__(self, recipe: Recipe, folder: Path):
        self.recipe, self.folder, self.progress = recipe, folder, Progress()
        torch.manual_seed(recipe.seed)
        self.network = build_network(recipe).channels_last()
        self.samples, self._validation = open_data(recipe, self.network.conventions)
        gpu = torch.cuda.is_available()
        dtype = choose_dtype(recipe.precision, torch.device("cuda" if gpu else "cpu"), training=True)
        self.accelerator = Accelerator(
            mixed_precision={torch.bfloat16: "bf16", torch.float16: "fp16"}.get(dtype, "no"),
            cpu=not gpu,
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.network.to(self.accelerator.device)
        optimizer = make_optimizer(self.network, recipe)
        self._resume(optimizer)
        objective = Objective(self.network, recipe)
        self._augment = torch.compile(augment, dynamic=False) if recipe.compile and gpu else augment  # slower on a CPU
        if recipe.compile:
            objective.compile(mode="reduce-overhead" if recipe.accumulate == 1 else None, dynamic=False)
        self.objective, self.optimizer = self.accelerator.prepare(objective, optimizer)
        self._norms = [m for m in self.network.modules() if isinstance(m, nn.BatchNorm2d | nn.BatchNorm3d)]
        self._statistics = [buffer for m in self._norms for buffer in m.buffers() if buffer.is_floating_point()]
        self._good_statistics = [buffer.clone() for buffer in self._statistics]
        per_step = recipe.batch * recipe.accumulate * self.accelerator.num_processes
        self.steps = recipe.steps or math.ceil((recipe.epochs or 0) * self.samples.count / per_step)
        self._train_mode()

    def _train_mode(self) -> None:
        self.network.train()
        for norm in self._norms:
            norm.train(not (self.recipe.freeze_norms and isinstance(norm, nn.BatchNorm2d)))

    def _identity(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self.recipe).items() if key not in _FREE_TO_CHANGE}

    def _resume(self, optimizer: torch.optim.Optimizer) -> None:
        path = self.folder / "resume.pt"
        if not path.exists():
            if any(self.folder.glob("*.safetensors")):
                raise InputError(f"{self.folder} holds weights but no resume.pt: choose another folder")
            return
        try:
            state = torch.load(path, "cpu", weights_only=True)
        except Exception as error:  # a damaged archive raises many kinds
            raise InputError(f"cannot resume from {path}: it is corrupt") from error
        if changed := [key for key, value in self._identity().items() if state["recipe"].get(key) != value]:
            raise InputError(f"{self.folder} holds a run with another '{changed[0]}': choose another folder")
        checkpoint.fill(checkpoint.stored_tensors(self.network), state["network"], path)
        optimizer.load_state_dict(state["optimizer"])
        self.progress = Progress(**state["progress"])

    def _save(self) -> None:
        checkpoint.save(self.network, self.folder / "last.safetensors")
        state = {"network": checkpoint.stored_tensors(self.network), "optimizer": self.optimizer.state_dict()}
        with atomic(self.folder / "resume.pt") as scratch:
            torch.save({**state, "recipe": self._identity(), "progress": asdict(self.progress)}, scratch)

    def _batches(self) -> Batches:
        recipe, processes, device = self.recipe, self.accelerator.num_processes, self.accelerator.device
        used = self.progress.step * recipe.accumulate * recipe.batch // self.samples.group
        groups = load_groups(self.samples, used * processes + self.accelerator.process_index, processes, recipe.workers)
        if recipe.data.kind == "rendered" and self.samples.count <= recipe.data.pool:
            return cached_batches(groups, recipe.batch, device, self.samples.count // processes)
        if recipe.data.pool:
            return pooled_batches(groups, recipe.batch, device, recipe.data.pool)
        return fresh_batches(groups, recipe.batch, device)

    def step(self, batches: list[Batch], share_of_peak: float) -> tuple[float, float] | None:
        """Returns loss and mean error; None if the batches had no label or gave no finite gradient."""
        accelerator, zoom, totals = self.accelerator, self.network.config.zoom, []
        for batch in batches:
            with nullcontext() if batch is batches[-1] else accelerator.no_sync(self.objective):
                loss, error = self.objective(*self._augment(*batch, self.recipe.data.augment, zoom))
                totals.append(torch.stack([loss.detach(), error, (~batch[2].isnan()).any()]) / len(batches))
                accelerator.backward(loss / len(batches))
        norm = accelerator.clip_grad_norm_(self.objective.parameters(), 1.0)
        figures = torch.cat([accelerator.reduce(torch.stack(totals).sum(0), "mean"), norm[None]]).tolist()
        usable = all(map(math.isfinite, figures)) and figures[2] > 0
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * share_of_peak
        if usable:
            self.optimizer.step()
            torch._foreach_copy_(self._good_statistics, self._statistics)
        else:
            torch._foreach_copy_(self._statistics, self._good_statistics)
            if accelerator.scaler:
                accelerator.scaler.update()
        self.optimizer.zero_grad()
        return (figures[0], figures[1]) if usable else None

    def _fraction_done(self) -> float:
        by_time = self.progress.seconds / 60 / (self.recipe.minutes or math.inf)
        if self.accelerator.num_processes > 1:  # all must stop at the same step
            by_time = self.accelerator.reduce(torch.tensor(by_time, device=self.accelerator.device), "mean").item()
        return max(self.progress.step / self.steps, by_time)

    def _validate(self, log: SummaryWriter) -> None:
        with self.accelerator.autocast():
            criterion, figures, pictures = self._validation(self.network.eval())
        self._train_mode()
        for name, value in figures.items():
            log.add_scalar(f"validation/{name}", value, self.progress.step)
        for rank, picture in enumerate(pictures):
            log.add_image(f"validation/worst_{rank}", picture, self.progress.step, dataformats="HWC")
        error = figures[criterion]
        if error < self.progress.best:
            self.progress.best = error
            checkpoint.save(self.network, self.folder / "best.safetensors")

    def run(self) -> Progress:
        progress, recipe, main = self.progress, self.recipe, self.accelerator.is_main_process
        if progress.finished:
            return progress
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(recipe.seed + progress.step * 1009 + self.accelerator.process_index)
        log = SummaryWriter(self.folder, purge_step=progress.step + 1) if main else None
        bar = tqdm(total=self.steps, initial=progress.step, unit="step", disable=not main, mininterval=1)
        batches, skipped, fraction = self._batches(), 0, self._fraction_done()
        clock, saved = None, -math.inf
        while not progress.finished:
            figures = self.step(list(islice(batches, recipe.accumulate)), schedule(fraction))
            skipped = 0 if figures else skipped + 1
            if skipped == _MAX_SKIPPED_IN_A_ROW:
                raise InputError(f"{skipped} steps in a row had no labels or no finite loss; the weights are unharmed")
            now = time.monotonic()  # the first step, which compiles, is not counted
            progress.step, progress.seconds, clock = progress.step + 1, progress.seconds + now - (clock or now), now
            fraction = self._fraction_done()
            progress.finished = fraction >= 1
            bar.update()
            if log is None:
                continue
            if figures and (progress.step % 10 == 0 or self.steps < 1000):
                bar.set_postfix(loss=f"{figures[0]:.3f}", error_px=f"{figures[1]:.2f}", refresh=False)
                for name, value in zip(
                    ("loss", "error_px", "share_of_peak_rate"), (*figures, schedule(fraction)), strict=True
                ):
                    log.add_scalar(f"train/{name}", value, progress.step)
            validating = progress.finished or progress.step % recipe.validate_every == 0
            if validating:
                self._validate(log)
            if validating or now - saved > recipe.save_every_seconds:
                self._save()
                saved = now
        batches.close()
        bar.close()
        if log:
            log.close()
        self.accelerator.end_training()
        return progress
