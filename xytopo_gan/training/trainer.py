"""The networks of one run with their optimisers, and the step that updates them."""

import copy
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.devices import seeded
from xytopo_gan.networks.saved import FAMILIES
from xytopo_gan.training.augment import Augmentation, symmetries_of
from xytopo_gan.training.data import Batches, TrainingSet
from xytopo_gan.training.devices import Lane, Process, Replayed
from xytopo_gan.training.losses import CriticLoss, GeneratorLoss
from xytopo_gan.training.presets import Preset

PEAK_PER_KEPT_BYTE = 1.6  #: the largest among the presets


class Learner:
    """A loss and the Adam optimiser of its network, in a lane of their own.

    All state is made up front and changed in place: a CUDA graph needs fixed addresses.
    """

    def __init__(self, loss: nn.Module, rate: float, preset: Preset, process: Process) -> None:
        self.loss = loss.to(process.device)
        self.initial_rate, self.clip = rate, preset.clip
        self.lane = Lane(process.device)
        with self.lane.branch():  # DistributedDataParallel binds gradients to the current stream
            self.shared_loss = process.share(self.loss)
        self.lane.merge()
        self.rate = torch.tensor(rate, device=process.device)
        self.optimiser = torch.optim.Adam(
            loss.parameters(), self.rate, preset.betas, fused=True, capturable=self.rate.is_cuda
        )
        for weight in loss.parameters():
            self.optimiser.state[weight] = {
                "step": torch.zeros_like(self.rate),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        self.term_sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros_like(self.rate))

    def descend(self, *batch: Tensor | Conditions) -> None:
        """One update, on the loss of this batch."""
        loss, terms = self.shared_loss(*batch)
        loss.backward()
        if self.clip is not None:
            nn.utils.clip_grad_norm_(self.loss.parameters(), self.clip)
        self.optimiser.step()
        self.optimiser.zero_grad()
        for name, term in terms.items():
            self.term_sums[name].add_(term.detach())

    def take_means(self, updates: int) -> dict[str, float]:
        """The loss's terms, averaged over the updates since the last call."""
        means = {name: total.item() / updates for name, total in self.term_sums.items()}
        for total in self.term_sums.values():
            total.zero_()
        return means

    def state(self) -> dict[str, Tensor]:
        moments = {
            f"{name}.{key}": moment
            for name, weight in self.loss.named_parameters()
            for key, moment in self.optimiser.state[weight].items()
        }
        return self.loss.state_dict() | moments


class Trainer:
    """One run's state. The random numbers of a step follow from the seed and its number alone.

    Attributes
    ----------
    steps_done : int
    average : Generator
        The moving average of the generator's weights: what is monitored and saved.
    """

    def __init__(
        self, data: TrainingSet, preset: Preset, seed: int, process: Process, capture: bool = True
    ) -> None:
        if preset.batch_size % process.count:
            raise InputError(
                f"{process.count} processes cannot share a batch of {preset.batch_size}: "
                "start a number that divides it"
            )
        self.preset, self.seed, self.process = preset, seed, process
        self.batch_size = preset.batch_size // process.count
        self.steps_done = self.losses_taken_at = 0

        temperatures = np.unique(data.temperature).tolist()
        with seeded(seed, process.device):
            self.generator = FAMILIES[preset.family](data.shape, temperatures, **preset.network)
            self.critics = self.generator.make_critics() if preset.adversarial else []
        self.generator.check(data.shape, np.array(temperatures))
        self.batches = Batches(data, process.device)
        self.augment = None
        if preset.augment:
            self.augment = Augmentation(symmetries_of(data.angles), data.shape, process.device)
        generator_loss = GeneratorLoss(self.generator, self.critics, preset)
        self.generator_learner = Learner(generator_loss, preset.generator_rate, preset, process)
        self.critic_learners = [
            Learner(CriticLoss(critic, preset.penalty), preset.critic_rate, preset, process)
            for critic in self.critics
        ]
        self.learners = {"generator": self.generator_learner}
        self.learners |= {f"critic{i + 1}": one for i, one in enumerate(self.critic_learners)}
        self.average = copy.deepcopy(self.generator).eval().requires_grad_(False)

        # What changes from step to step reaches a captured graph through these tensors.
        self.progress = torch.zeros((), device=process.device)
        self.decay = torch.zeros((), device=process.device)
        self.run_update = Replayed(self.update, self.generator_learner.lane, capture)
        process.at_exit.callback(self.run_update.close)
        if process.device.type == "cpu":  # a GPU that is full says so, but Linux kills the process
            self._check_memory()

    def step(self) -> None:
        """Set this step's schedule and random numbers, and update all networks once."""
        for learner in self.learners.values():
            learner.rate.fill_(learner.initial_rate * self.preset.rate_factor(self.steps_done))
        self.progress.fill_(self.steps_done / self.preset.steps)
        self.decay.fill_(self.preset.decay(self.steps_done))
        stream = np.random.SeedSequence(self.seed, spawn_key=(self.process.rank, self.steps_done))
        with seeded(int(stream.generate_state(1, np.uint64)[0]), self.process.device):
            self.run_update()
        self.steps_done += 1

    def update(self) -> None:
        """The whole step: the same function on a CPU, and captured on a GPU."""
        if self.critics:
            self._update_critics()
        self.generator_learner.descend(*self._draw(self.batch_size), self.progress)
        with torch.no_grad():
            latest = self.generator.state_dict()
            for name, mean in self.average.state_dict().items():
                if mean.is_floating_point():
                    mean.lerp_(latest[name], 1 - self.decay)

    def losses_are_finite(self) -> bool:
        """Whether all losses were finite since `take_losses`. Waits for the device."""
        sums = [total for one in self.learners.values() for total in one.term_sums.values()]
        return bool(torch.stack(sums).isfinite().all())

    def state_is_finite(self) -> bool:
        """Whether all weights and moments are. They are the same in every process."""
        return bool(torch.stack([part.isfinite().all() for part in self.state().values()]).all())

    def take_losses(self) -> dict[str, float]:
        """The terms of all losses, averaged over the updates since the last call."""
        steps, self.losses_taken_at = self.steps_done - self.losses_taken_at, self.steps_done
        losses: dict[str, float] = {}
        for network, learner in self.learners.items():
            updates = steps * (1 if network == "generator" else self.preset.critic_steps)
            losses |= {f"{network}_{k}": mean for k, mean in learner.take_means(updates).items()}
        return losses

    def state(self) -> dict[str, Tensor]:
        """Every tensor that a resumed run needs. They are the live ones, not copies."""
        parts = {name: learner.state() for name, learner in self.learners.items()}
        parts["average"] = self.average.state_dict()
        return {f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]}

    def restore(self, saved: dict[str, Tensor], steps_done: int) -> None:
        """Go on from a saved `state`."""
        live = self.state()
        if {k: v.shape for k, v in live.items()} != {k: v.shape for k, v in saved.items()}:
            raise InputError("the checkpoint fits no network of this xytopo: start another run")
        for name, tensor in live.items():
            tensor.copy_(saved[name])
        self.steps_done = self.losses_taken_at = steps_done

    def _check_memory(self) -> None:
        """Judge a step by the tensors that the generator's loss on one sample would keep."""
        kept: list[int] = []

        def count(tensor: Tensor) -> Tensor:
            kept.append(0 if isinstance(tensor, nn.Parameter) else tensor.nbytes)
            return tensor.detach()

        with seeded(0, self.process.device), saved_tensors_hooks(count, lambda tensor: tensor):
            copy.deepcopy(self.generator_learner.loss)(*self._draw(1), self.progress)
        size = int(PEAK_PER_KEPT_BYTE * self.batch_size * sum(kept))
        check_memory(size, "train on a smaller lattice, or with smaller batches")

    def _draw(self, n: int) -> tuple[Tensor, Conditions]:
        batch = self.batches.draw(n)
        return self.augment(*batch) if self.augment else batch

    def _update_critics(self) -> None:
        # The generator is fixed meanwhile, so one call serves all of the critics' batches.
        n = self.preset.critic_steps * self.batch_size
        with torch.no_grad():
            angles, conditions = self._draw(n)
            real, fake = self.generator.to_fields(angles, conditions), self.generator(conditions)
        for critic, learner in zip(self.critics, self.critic_learners, strict=True):
            with learner.lane.branch():  # a GPU runs the critics side by side
                critic.requires_grad_(True)
                with torch.no_grad():
                    views = critic.view(real, conditions), critic.view(fake, conditions)
                for start in range(0, n, self.batch_size):
                    part = slice(start, start + self.batch_size)
                    learner.descend(views[0][part], views[1][part], conditions[part])
                critic.requires_grad_(False)
        for learner in self.critic_learners:
            learner.lane.merge()
