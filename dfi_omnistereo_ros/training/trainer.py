"""One stage of training, on Accelerate: mixed precision, accumulation, and many processes under `torchrun`."""

import math
import time
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..backends.runtime import choose_dtype
from ..errors import InputError, missing_extra
from ..evaluation.folders import Validated
from ..model.loading import checkpoint
from ..model.network import StereoNetwork
from . import resumption
from .augment import augment
from .batches import Batches, fresh_batches, load_groups, pooled_batches
from .losses import photometric_loss, total_loss
from .optimizer import make_optimizer, schedule
from .preparation import blend_with_start, build_network, open_data
from .recipe import Recipe
from .resumption import Progress
from .rollback import Rollback
from .samples import Batch

with missing_extra("train"):
    from accelerate import Accelerator, DistributedDataParallelKwargs
    from torch.utils.tensorboard import SummaryWriter

_MAX_UNDONE_IN_A_ROW = 100  # steps
_STEPS_PER_CHECK_ON_GPU = 25  # a check waits for the GPU, which then waits for the next step


class Objective(nn.Module):
    """Network and loss as one module, so that they compile as one graph."""

    def __init__(self, network: StereoNetwork, recipe: Recipe):
        super().__init__()
        self.network = network
        self.recipe = recipe

    def forward(self, top: Tensor, bottom: Tensor, label: Tensor, elevation: Tensor) -> tuple[Tensor, Tensor]:
        recipe = self.recipe
        iterations = recipe.iterations or self.network.conventions.iterations
        whole_panorama = recipe.data.crop is None and recipe.data.kind != "samples"
        prediction = self.network(top, bottom, iterations, cyclic=whole_panorama, elevation=elevation)
        loss, error = total_loss(prediction, label, recipe)
        if recipe.photometric_weight:
            loss = loss + recipe.photometric_weight * photometric_loss(top, bottom, prediction.disparity)
        return loss, error


class Trainer:
    """Writes `best.safetensors`, `last.safetensors`, `resume.pt` and TensorBoard logs to `folder`."""

    def __init__(self, recipe: Recipe, folder: Path):
        self.recipe = recipe
        self.folder = folder
        torch.manual_seed(recipe.seed)
        state = resumption.read_state(folder, recipe)
        last = folder / "last.safetensors"
        # A run keeps the design that it began with, even if its preset has another by now.
        self.network = (checkpoint.load(last) if last.exists() else build_network(recipe)).channels_last()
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
        self.progress = resumption.restore(state, self.network, optimizer, folder) if state else Progress()
        objective = Objective(self.network, recipe)
        self._augment = torch.compile(augment, dynamic=False) if recipe.compile and gpu else augment  # slower on a CPU
        if recipe.compile:
            objective.compile(mode="reduce-overhead" if recipe.accumulate == 1 else None, dynamic=False)
        self.objective, self.optimizer = self.accelerator.prepare(objective, optimizer)
        self._rollback = Rollback(self.network, optimizer)
        self._unchecked: list[Tensor] = []
        self._steps_per_check = _STEPS_PER_CHECK_ON_GPU if gpu else 1
        per_step = recipe.batch * recipe.accumulate * self.accelerator.num_processes
        self.steps = recipe.steps or math.ceil((recipe.epochs or 0) * self.samples.count / per_step)
        self._train_mode()

    def _train_mode(self) -> None:
        self.network.train()
        for module in self.network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(not self.recipe.freeze_norms)

    def _save_state(self) -> None:
        resumption.save_state(self.folder, self.recipe, self.network, self.optimizer, self.progress)

    def _batches(self) -> Batches:
        recipe = self.recipe
        processes = self.accelerator.num_processes
        device = self.accelerator.device
        used = self.progress.step * recipe.accumulate * recipe.batch // self.samples.group
        if self.samples.count <= recipe.data.pool:
            used = 0  # the pool takes one whole epoch
        groups = load_groups(self.samples, used * processes + self.accelerator.process_index, processes, recipe.workers)
        if recipe.data.pool:
            return pooled_batches(groups, recipe.batch, device, recipe.data.pool, -(-self.samples.count // processes))
        return fresh_batches(groups, recipe.batch, device)

    def step(self, batches: list[Batch], share_of_peak: float) -> None:
        """Does not wait for the device. `check` says how it went."""
        accelerator = self.accelerator
        for batch in batches:
            with nullcontext() if batch is batches[-1] else accelerator.no_sync(self.objective):
                with torch.no_grad():
                    augmented = self._augment(batch, self.recipe.data.augment)
                loss, error = self.objective(*augmented)
                self._unchecked.append(torch.stack([loss.detach(), error, ~batch.label.isnan().all()]))
                accelerator.backward(loss / len(batches))
        accelerator.clip_grad_norm_(self.objective.parameters(), 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * share_of_peak
        self.optimizer.step()
        self.optimizer.zero_grad()

    def check(self) -> tuple[float, float] | None:
        """Mean loss and error since the last check; None if those steps had no label or overflowed, and were undone."""
        loss, error, labelled = self.accelerator.reduce(torch.stack(self._unchecked).mean(0), "mean").tolist()
        self._unchecked.clear()
        if labelled and math.isfinite(loss) and self._rollback.all_finite():
            self._rollback.keep()
            return loss, error
        self._rollback.restore()
        return None

    def _fraction_done(self) -> float:
        by_time = self.progress.seconds / 60 / (self.recipe.minutes or math.inf)
        if self.accelerator.num_processes > 1:  # all must stop at the same step
            by_time = self.accelerator.reduce(torch.tensor(by_time, device=self.accelerator.device), "mean").item()
        return max(self.progress.step / self.steps, by_time)

    def validate(self) -> Validated:
        with self.accelerator.autocast():
            result = self._validation(self.network.eval())
        self._train_mode()
        return result

    def _keep_if_best(self, log: SummaryWriter) -> None:
        criterion, figures, pictures = self.validate()
        for name, value in figures.items():
            log.add_scalar(f"validation/{name}", value, self.progress.step)
        for rank, picture in enumerate(pictures):
            log.add_image(f"validation/worst_{rank}", picture, self.progress.step, dataformats="HWC")
        if figures[criterion] < self.progress.best:
            self.progress.best = figures[criterion]
            checkpoint.save(self.network, self.folder / "best.safetensors")

    def _advance(self, batches: Batches) -> tuple[float, float] | None:
        """Train up to the next check."""
        progress = self.progress
        recipe = self.recipe
        while True:
            self.step(list(islice(batches, recipe.accumulate)), schedule(self._fraction_done()))
            progress.step += 1
            progress.finished = self._fraction_done() >= 1
            if progress.finished or not all(progress.step % n for n in (self._steps_per_check, recipe.validate_every)):
                return self.check()

    def _train(self, batches: Batches, log: SummaryWriter | None, bar: tqdm) -> None:
        progress = self.progress
        last_sound_step = progress.step
        saved = -math.inf
        clock = None  # starts after the first steps, which compile
        while not progress.finished:
            figures = self._advance(batches)
            if figures:
                last_sound_step = progress.step
            elif (undone := progress.step - last_sound_step) >= _MAX_UNDONE_IN_A_ROW:
                raise InputError(f"{undone} steps in a row had no labels or no finite loss; the weights are unharmed")
            now = time.monotonic()
            progress.seconds += now - (clock or now)
            clock = now
            if log is None:
                continue
            bar.update(progress.step - bar.n)
            if figures:
                bar.set_postfix(loss=f"{figures[0]:.3f}", error_px=f"{figures[1]:.2f}", refresh=False)
                log.add_scalar("train/loss", figures[0], progress.step)
                log.add_scalar("train/error_px", figures[1], progress.step)
                log.add_scalar("train/learning_rate", self.optimizer.param_groups[0]["lr"], progress.step)
            if progress.finished and self.recipe.start_share:
                blend_with_start(self.network, self.recipe)
            validating = progress.finished or progress.step % self.recipe.validate_every == 0
            if validating:
                self._keep_if_best(log)
            if validating or now - saved > self.recipe.save_every_seconds:
                checkpoint.save(self.network, self.folder / "last.safetensors")
                self._save_state()
                saved = now

    def run(self) -> Progress:
        progress = self.progress
        main = self.accelerator.is_main_process
        if progress.finished:
            return progress
        if main and not progress.step:
            self._save_state()  # before any weights, so that a run can be killed at any moment
        torch.manual_seed(self.recipe.seed + progress.step * 1009 + self.accelerator.process_index)
        with (
            torch.backends.cudnn.flags(enabled=True, benchmark=True),
            closing(self._batches()) as batches,
            SummaryWriter(self.folder, purge_step=progress.step + 1) if main else nullcontext() as log,
            tqdm(total=self.steps, initial=progress.step, unit="step", disable=not main, mininterval=1) as bar,
        ):
            self._train(batches, log, bar)
        self.accelerator.end_training()
        return progress
