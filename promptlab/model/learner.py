"""A private copy of a model whose weights learn from a prompt's own label scores. It gains no new weights.

Shapes: n texts, k rows at the blank, d hidden units, w label words, c labels.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model import checkpoint
from promptlab.model.device import is_out_of_memory, using
from promptlab.model.forward.base import ForwardPath
from promptlab.model.forward.onednn import onednn_linear, use_onednn
from promptlab.model.forward.plain import PlainPath
from promptlab.model.loading import read_network
from promptlab.model.model import InputPlan, Model
from promptlab.model.pretrained import BUILDING, quiet_transformers
from promptlab.model.scheduler import SCHEDULER
from promptlab.model.tokens import Tokens
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text
from promptlab.scoring import Floats, Ints

MAX_GRADIENT_NORM = 1.0
LABEL_SMOOTHING = 0.15  # without it a few rows are learned by heart in 15 steps, and the gradient vanishes
_PART_TOKENS = 768  # a batch is read in parts of about so many, which bounds the memory
_NO_MEMORY = Message(
    "The GPU has too little free memory to train this model. Free some memory, or set PROMPTLAB_DEVICE=cpu.",
    code="gpu-out-of-memory-in-training",
)

# `scoring.RULES` for calibrated scores, with gradients: (n, a label's words) → (n,).
_RULES: dict[str, Callable[[Tensor], Tensor]] = {
    "top-word": lambda s: s.amax(dim=1),
    "mean": lambda s: s.mean(dim=1),
    "sum": lambda s: s.logsumexp(dim=1) - np.log(s.shape[1]),
}

Result = TypeVar("Result")


class Learner:
    """Fine-tunes the model. `SoftLearner` changes what is trained, and how a text is filled in."""

    _has_dropout = True

    def __init__(self, model: Model, prompt: Prompt, words: Sequence[Word], seed: int = 0) -> None:
        self._plans, self._rule = model.input_plans(prompt, words), _RULES[prompt.rule]
        self._device, self._seeds = model.encoder.device, np.random.default_rng(seed)
        self._languages = model.languages
        planned_words = [word for plan in self._plans for word in plan.words]
        self._order = [planned_words.index(word) for word in words]
        self._by_label = [[place for place, word in enumerate(words) if word.label == one] for one in prompt.labels]
        with BUILDING:
            self._network, self._tokenizer = read_network(model.name, checkpoint.locate(model.name))
        self._linear: Callable[[Tensor, Tensor, Tensor], Tensor] = functional.linear
        self._path: ForwardPath
        if isinstance(model.encoder.path, PlainPath):
            self._path = PlainPath(self._network, self._plans[0].fill("A film."))
        else:  # the same fast path as for inference, which has passed its check
            use_onednn(self._network)
            self._path, self._linear = type(model.encoder.path)(self._network), onednn_linear
        for module in self._network.modules() if self._device == "cpu" else ():
            if "Norm" in type(module).__name__:  # each layer of every architecture has one
                module.register_forward_hook(_give_way)
        head = model.head
        self._weight, self._bias = self._run(lambda: self._to_device(head.weight, head.bias))
        self._parameters = self._run(self._trainable)
        self._optimiser = torch.optim.AdamW(self._parameters, fused=True)

    def parts(self, texts: Sequence[Text]) -> list[slice]:
        """Split the texts into stretches that are small enough to read at once."""
        starts, size = [0], 0
        for row, text in enumerate(texts):
            own = sum(self._path.tokens_read(plan.fill(text)) for plan in self._plans)
            if size and size + own > _PART_TOKENS:
                starts.append(row)
                size = 0
            size += own
        return list(map(slice, starts, [*starts[1:], len(texts)]))

    def log_probabilities(self, texts: Sequence[Text]) -> Floats:
        """Return the words' (n, w) log-probabilities under the current weights."""

        @torch.no_grad()
        def work() -> Floats:
            self._network.eval()
            return self._word_scores(texts, normalised=True).cpu().numpy()

        return self._run(work)

    def add_gradient(self, texts: Sequence[Text], y_true: Ints, prior: Floats, batch_size: int) -> float:
        """Add the gradient of these texts' share in the batch's mean cross-entropy, and return that share."""
        # Z is the same for all words that fill the same rows, so the softmax over the labels cancels it.
        needs_z = len(self._plans) > 1 or bool(self._plans[0].blank.word_prefixes)

        @torch.enable_grad()
        def work() -> float:
            self._network.train(self._has_dropout)
            with torch.random.fork_rng(devices=[]):  # dropout follows the seed, and the caller's own stream goes on
                torch.manual_seed(self._seeds.integers(2**32))
                s = self._word_scores(texts, normalised=needs_z) - torch.tensor(prior, device=self._device)
            scores = torch.stack([self._rule(s[:, own]) for own in self._by_label], dim=1)  # (n, c)
            wanted = torch.tensor(y_true, dtype=torch.long, device=self._device)
            loss = functional.cross_entropy(scores, wanted, label_smoothing=LABEL_SMOOTHING) * len(texts) / batch_size
            loss.backward()
            return loss.item()

        return self._run(work)

    def update(self, rate: float) -> None:
        """Clip the gradients that were added, and take one step of AdamW."""

        def work() -> None:
            norm = nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM)
            if not norm.isfinite():
                raise PromptlabError(
                    Message(
                        "Training diverged: the gradients are no longer finite. Try another seed.",
                        code="training-diverged",
                    )
                )
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.step()
            self._optimiser.zero_grad()

        self._run(work)

    def save(self, folder: Path) -> None:
        """Save the network as an ordinary Hugging Face model. Training cannot go on after this."""
        self._optimiser.state.clear()
        with using(self._device):
            self._network.cpu()
        self._network.config.use_cache = True
        self._network.config.promptlab_languages = list(self._languages)
        try:
            with quiet_transformers():
                self._network.save_pretrained(folder)
                self._tokenizer.save_pretrained(folder)
        except OSError:
            raise
        except Exception as error:  # safetensors and tokenizers have errors of their own for a full disk
            raise OSError(str(error).rpartition(": ")[2]) from error

    def _trainable(self) -> list[nn.Parameter]:
        """Return the parameters that learn."""
        return unfreeze(self._network)

    def _fill(self, plan: InputPlan, text: Text) -> Tokens:
        return plan.fill(text)

    def _word_scores(self, texts: Sequence[Text], *, normalised: bool) -> Tensor:
        """Return the (n, w) sums over each word's tokens t of W[t]·h + b[t], less Z if `normalised`."""
        hidden = self._path.forward([self._fill(plan, text) for plan in self._plans for text in texts])
        h = torch.cat(hidden)
        z = self._linear(h, self._weight, self._bias).logsumexp(dim=-1) if normalised else h.new_zeros(len(h))
        sizes = [len(texts) * len(first) for first in hidden[:: len(texts)]]
        columns = []
        for plan, own_h, own_z in zip(self._plans, h.split(sizes), z.split(sizes), strict=True):
            own_h, own_z = own_h.unflatten(0, (len(texts), -1)), own_z.unflatten(0, (len(texts), -1))  # (n, k, …)
            for word in plan.words:
                rows, ids = list(plan.blank.rows(word.ids)), list(word.ids)
                logits = (own_h[:, rows] * self._weight[ids]).sum(dim=-1) + self._bias[ids]
                columns.append((logits - own_z[:, rows]).sum(dim=1))
        return torch.stack(columns, dim=1)[:, self._order]

    def _to_device(self, *arrays: Floats) -> list[Tensor]:
        self._network.to(self._device)
        return [torch.from_numpy(array).to(self._device) for array in arrays]

    def _run(self, work: Callable[[], Result]) -> Result:
        """Run `work` on all cores. It pauses for live passes at its start, and on a CPU also at each layer."""

        def in_turn() -> Result:
            SCHEDULER.give_way()
            with using(self._device):
                return work()

        try:
            return SCHEDULER.on_all_cores(in_turn)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise PromptlabError(_NO_MEMORY, "model") from error
            raise


def unfreeze(network: Any) -> list[nn.Parameter]:
    """Make the weights trainable, and return them.

    The embedding tables and the last linear layer stay frozen, because they would learn only about a few tokens.
    """
    network.requires_grad_(True)
    for module in network.modules():
        if isinstance(module, nn.Embedding) or module is network.get_output_embeddings():
            module.requires_grad_(False)
    return [parameter for parameter in network.parameters() if parameter.requires_grad]


def _give_way(_module: nn.Module, _inputs: object, output: Tensor) -> None:
    """Pause for live passes now, and again when the backward pass reaches this layer."""
    SCHEDULER.give_way()
    if output.requires_grad:
        output.register_hook(lambda _gradient: SCHEDULER.give_way())
