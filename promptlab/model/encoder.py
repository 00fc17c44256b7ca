"""From token ids to mask states, by the quickest way that the model and the device allow."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.batching import slices, slices_by_tokens
from promptlab.model.device import is_out_of_memory, using, why_unusable
from promptlab.model.forward.base import ForwardPath
from promptlab.model.forward.decoder import DecoderPath
from promptlab.model.forward.encoder_decoder import EncoderDecoderPath
from promptlab.model.forward.estimate import estimate_hidden, keys_and_values, size_of
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.forward.onednn import packed_copy
from promptlab.model.forward.plain import TOLERANCE, PlainPath
from promptlab.model.kv_cache import KVCache
from promptlab.model.layers import hidden_by_layer, vectors_by_layer
from promptlab.model.pace import Pace, Stopwatch, work_in
from promptlab.model.scheduler import SCHEDULER
from promptlab.model.tokens import Tokens
from promptlab.scoring import Floats, Head, MaskStates

GPU_SLICE_TOKENS = 65_536  # about a second's work for a large model, after which a caller may stop
_MIXED_SLICE = 5
_LOGIT_ROWS = 256  # so many rows are projected onto the vocabulary at once
_NO_MEMORY = Message(
    "The GPU has too little free memory for even one text. Free some memory, or set PROMPTLAB_DEVICE=cpu.",
    code="gpu-out-of-memory",
)

Result = TypeVar("Result")


def fast_path_class(config: Any) -> type[ForwardPath] | None:
    """Return the fast path that supports this model, if there is one."""
    return next((path for path in (MaskedPath, DecoderPath, EncoderDecoderPath) if path.supports(config)), None)


class Encoder:
    def __init__(self, network: Any, probe: Tokens, device: str | None) -> None:
        """Choose a forward path, and check it on `probe`. With no `device`, wait on the plain path for `move_to`."""
        self.device, self.pace = "cpu", Pace()
        self.why_on_cpu: Message | None = None  # if another device was tried and failed
        self._parameters, self._batch_size, self._probe = network.num_parameters(), 64, probe
        plain = PlainPath(network, probe)
        self.path: ForwardPath = plain
        self.head = plain.head
        if device and device != "cpu":
            try:
                self.move_to(device)
            except (RuntimeError, AssertionError) as error:  # the second is torch's for a build without CUDA
                self.why_on_cpu = why_unusable(device, error)
        fast_path = fast_path_class(network.config)
        if device and self.device == "cpu" and fast_path and self._switch_to(lambda: fast_path(packed_copy(network))):
            # With the copy's weights in the head, nothing keeps the original network in memory.
            self.head = Head(self.path.network.get_output_embeddings().weight.numpy(), plain.head.bias.copy())
        self._weight, self._bias = torch.from_numpy(self.head.weight), torch.from_numpy(self.head.bias)

    def move_to(self, device: str) -> None:
        """Move the network and try it, because a card too old for torch fails only then. On failure, move it back."""
        assert isinstance(self.path, PlainPath)
        with using(device):
            try:
                self.path.move_to(device)
                self.path.hidden([self._probe])
            except Exception:
                self.path.move_to("cpu")
                torch.cuda.empty_cache()
                raise
            fast_path = fast_path_class(self.path.network.config)
            if fast_path and fast_path is not MaskedPath:  # that one is fast only on a CPU
                self._switch_to(lambda: fast_path(self.path.network))
        self.device = device

    def _switch_to(self, build_path: Callable[[], ForwardPath]) -> bool:
        """Replace the plain path by a fast one, if that runs here and gives the same logits. Return whether it did."""
        reference = self.path.hidden([self._probe])
        try:
            fast = build_path()
            # The second batch tests a cached prefix, and that a text is not affected by its neighbour.
            found = fast.hidden([self._probe]) + fast.hidden([self._probe] * 2)
        except (AttributeError, TypeError, RuntimeError):  # oneDNN's operators are private, and some builds lack them
            return False
        expected, *logits = self.head.logits(torch.stack(reference + found).numpy())
        agrees = bool(np.abs(np.array(logits) - expected).max() < TOLERANCE)
        if agrees:
            self.path = fast
        return agrees

    def now(self, tokens: Tokens) -> MaskStates:
        """Encode one text ahead of any data set, because a person is waiting for it."""
        batch = [tokens]
        return self._live(batch, lambda: self.states(batch, self.path.hidden(batch, SCHEDULER.let_lighter_pass)))

    def layers(self, tokens: Tokens) -> list[Floats]:
        """Return the mean vector of the blank's positions in the embedding table, and after each layer."""
        layers = self._live([tokens], lambda: vectors_by_layer(self.path, tokens, SCHEDULER.let_lighter_pass))
        return [rows.mean(dim=0).cpu().numpy() for rows in layers]

    def states_by_layer(self, tokens: Tokens) -> MaskStates:
        """Encode one text as if the model ended after each of its layers. The result has one row for each layer."""

        def work() -> MaskStates:
            hidden = hidden_by_layer(self.path, tokens, SCHEDULER.let_lighter_pass)
            return self.states([tokens] * len(hidden), list(hidden))

        return self._live([tokens], work)

    def probe_pace(self, tokens: Tokens) -> float:
        """Measure the seconds a token takes. On a CPU, count processor time, which a busy moment does not stretch."""
        on_cpu = self.device == "cpu"
        batch = [tokens] * (1 if on_cpu else 8)

        def once() -> float:
            watch = Stopwatch(time.thread_time if on_cpu else time.perf_counter, SCHEDULER.let_lighter_pass)
            self.path.hidden(batch, watch.pause)
            return watch.seconds

        seconds = min(self._live(batch, once) for _ in range(2)) / work_in(batch)
        return seconds * SCHEDULER.live_cores / SCHEDULER.cores if on_cpu else seconds

    def stream(self, texts: Iterable[Tokens], *, mixed: bool = False) -> Iterator[MaskStates]:
        """Yield the states of many texts in order, a few at a time."""
        if mixed and not isinstance(self.path, MaskedPath):
            raise PromptlabError(
                Message(
                    "Mixed precision needs a BERT, DistilBERT or RoBERTa model on the CPU.", code="no-mixed-precision"
                ),
                "model",
            )
        if self.device != "cpu":
            return self.batched(texts)

        def work(batch: list[Tokens]) -> MaskStates:
            watch = Stopwatch(time.perf_counter, SCHEDULER.give_way)
            if mixed:
                return self.states(batch, self._masked_path.forward(batch, watch.pause, mixed=True))
            states = self.states(batch, self.path.hidden(batch, watch.pause))
            self.pace.record(batch, watch.seconds / SCHEDULER.cores)  # each core reads a text of its own
            return states

        if mixed:
            return SCHEDULER.map(work, slices(texts, _MIXED_SLICE))
        # Short texts share the cost of fetching the weights. A long one gains nothing by that, and Stop would wait.
        return SCHEDULER.map(work, slices_by_tokens(texts, self.path.batch_tokens, self.path.tokens_read))

    def batched(self, texts: Iterable[Tokens]) -> Iterator[MaskStates]:
        """Run the model on the texts in batches, and yield each batch's hidden states."""
        return (self.states(part, hidden) for part, hidden in self.hidden_in_batches(texts))

    def hidden_in_batches(self, texts: Iterable[Tokens]) -> Iterator[tuple[list[Tokens], list[Tensor]]]:
        """Yield slices of texts with their vectors, batched for a GPU.

        Texts are sorted by length only within a slice, so that the first rows of a run stay a fair sample.
        """
        for part in slices_by_tokens(texts, GPU_SLICE_TOKENS, self.path.tokens_read):
            order = sorted(range(len(part)), key=lambda row: -len(part[row].ids))
            found: dict[int, Tensor] = {}
            while rows := order[len(found) : len(found) + self._batch_size]:
                SCHEDULER.give_way()
                try:
                    found.update(zip(rows, self._timed([part[row] for row in rows]), strict=True))
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    if len(rows) == 1:
                        raise PromptlabError(_NO_MEMORY, "model") from error
                    self._batch_size = len(rows) // 2
            yield part, [found[row] for row in range(len(part))]

    @property
    def bytes(self) -> int:
        """Return the size of the weights in float32."""
        return 4 * self._parameters

    @property
    def embeddings(self) -> Tensor:
        """Return the (vocabulary, d) embedding table, on the model's device."""
        return self.path.network.get_input_embeddings().weight

    @property
    def can_estimate(self) -> bool:
        return isinstance(self.path, MaskedPath)

    def prepare(self, texts: Iterable[Tokens]) -> Iterator[KVCache]:
        """Yield the keys and values that `estimate` needs of each text, from a filled reference template."""
        return SCHEDULER.map(lambda tokens: keys_and_values(self._masked_path, tokens, SCHEDULER.give_way), texts)

    def prepared_size(self, tokens: int) -> int:
        return size_of(self._masked_path, tokens)

    def estimate(self, texts: list[tuple[Tokens, KVCache]]) -> MaskStates:
        """Approximate the states that `stream` gives, far sooner. The texts are shared out among the cores."""

        def work(batch: list[tuple[Tokens, KVCache]]) -> MaskStates:
            return self.states(
                [tokens for tokens, _ in batch], estimate_hidden(self._masked_path, batch, SCHEDULER.give_way)
            )

        return MaskStates.join(SCHEDULER.side_by_side(work, slices(texts, ceil(len(texts) / SCHEDULER.cores))))

    @property
    def _masked_path(self) -> MaskedPath:
        assert isinstance(self.path, MaskedPath)
        return self.path

    def _timed(self, batch: list[Tokens]) -> list[Tensor]:
        """Return a batch's hidden states, and record how long the model took."""
        with using(self.device):
            started = time.perf_counter()
            hidden = self.path.hidden(batch)
            self.pace.record(batch, time.perf_counter() - started)
        return hidden

    def _live(self, batch: list[Tokens], work: Callable[[], Result]) -> Result:
        """Run `work` ahead of background jobs, because a person is waiting. `batch` sets its scheduling cost."""

        def on_device() -> Result:
            with using(self.device):
                return work()

        cost = (work_in(batch) + batch[0].prefix_length) * self._parameters  # the prefix may not be cached yet
        try:
            return SCHEDULER.now(on_device, cost)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise PromptlabError(_NO_MEMORY, "model") from error
            raise

    @torch.inference_mode()
    def states(self, texts: Sequence[Tokens], hidden: Sequence[Tensor | Floats]) -> MaskStates:
        """Add the normaliser Z to the vectors h, by projecting them onto the whole vocabulary on the CPU."""
        h = torch.stack([torch.as_tensor(rows) for rows in hidden])
        logits = (linear(rows, self._weight, self._bias) for rows in h.flatten(end_dim=1).split(_LOGIT_ROWS))
        z = torch.cat([rows.logsumexp(dim=-1) for rows in logits]).view(h.shape[:2])
        lengths = np.array([(tokens.text_tokens, len(tokens.text)) for tokens in texts], dtype=np.int32)
        return MaskStates.of(h.numpy(), z.numpy(), lengths[:, 0], lengths[:, 1])
