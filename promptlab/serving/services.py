"""What the server holds for its visitors, and the jobs that it starts for them."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from promptlab.datasets import public
from promptlab.datasets.task import Task, default_task
from promptlab.engine.engine import Engine
from promptlab.engine.top_tokens import top_tokens
from promptlab.engine.training import Training
from promptlab.engine.work import Call, Work
from promptlab.errors import PromptlabError
from promptlab.host.trained_models import title_of
from promptlab.messages import Message, Plural
from promptlab.model import auxiliary, checkpoint
from promptlab.model.embeddings import embedder_of
from promptlab.model.model_cache import AllModelsInUseError, ModelCache
from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset
from promptlab.serving.jobs import IDLE_SECONDS, SERVER, Job, Jobs, Owner, Priority
from promptlab.serving.limits import Limits
from promptlab.serving.uploads import Uploads
from promptlab.states.estimate import MAX_ROWS, REFERENCES

_RETRY_SECONDS = 15  # before work that failed is tried again, so that typing does not retry it at every key
_WAIT_SECONDS = 0.3  # how long a request waits for shared work


class Services:
    """An engine, a job queue and uploads. The owner and public visitors get separate ones, with separate limits."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.engine = Engine(
            None,
            ModelCache(limits.models_in_memory, strict=limits.public),
            cache_bytes=limits.cache_mb * 1_000_000,
            saves_own_data=not limits.public,
        )
        self.jobs = Jobs()
        self.uploads = Uploads(self.engine, shared=limits.public)

    def record_request(self, visitor: str, *, acts: bool) -> None:
        """Mark the visitor as present, and postpone the deletion of their upload and jobs."""
        self.jobs.watch(visitor, acts=acts)
        if self.limits.idle_minutes < inf:
            self.later(visitor, "leave", partial(self.uploads.forget, visitor), 60 * self.limits.idle_minutes)

    def later(self, name: str, purpose: str, function: Callable[[], object], seconds: float) -> None:
        """Call `function` after `seconds`, then forget all jobs of `name`. Scheduling it again restarts the delay."""

        def call() -> None:
            function()
            self.jobs.forget(name)

        self.jobs.start(Owner(name, purpose), Call(call), Priority.CHORE, delay=seconds)

    def shared(self, name: str, function: Callable[[], Any], *, again: bool = False) -> Job:
        """Return the job that runs `function` for all visitors. With `again`, restart the job if it has ended."""

        def is_outdated(job: Job) -> bool:
            return again if job.error is None else time.monotonic() > job.ended_at + _RETRY_SECONDS

        job = self.jobs.once(Owner(SERVER, name), Call(function), unless=is_outdated)
        job.ended.wait(max(0, job.due + _WAIT_SECONDS - time.monotonic()))
        return job

    def tuning_set(self, task: Task) -> Job:
        """Return the shared job that loads a public task's tuning set, and downloads it if necessary."""
        return self.shared(_tuning_job(task), partial(public.load_split, task, "tuning"))

    def forget_tuning_set(self, task: Task) -> None:
        """Forget the job that loads the task's tuning set, so that the next request starts it again."""
        self.jobs.forget(SERVER, _tuning_job(task))

    def loading(self, model: str) -> Message | None:
        """Start loading the model. Return a progress message, or None once it is loaded. Raise if loading failed."""
        if model in self.engine.models:
            return None
        job = self.shared(f"load {model}", partial(self._load, model), again=True)
        if job.error:
            raise job.error.with_traceback(None)
        if not job.is_running:
            return job.outcome
        seconds = time.monotonic() - job.due
        if checkpoint.on_disk(model):
            return Message(
                "Loading {model}. {seconds:.0f} s so far.", code="model-loading", model=title_of(model), seconds=seconds
            )
        notice = checkpoint.download_notice(model)
        return Message("{notice} {seconds:.0f} s so far.", code="model-downloading", notice=notice, seconds=seconds)

    def downloading_embeddings(self, prompt: Prompt) -> Message | None:
        """Start downloading the embedding model of the prompt's head. Return a notice, or None once it is on disk."""
        head = prompt.fitted_head
        if not (head and head.embeddings) or auxiliary.on_disk(listed := embedder_of(head)):
            return None
        job = self.shared(f"download {listed.name}", partial(auxiliary.locate, listed), again=True)
        if job.error:
            raise job.error.with_traceback(None)
        return Message("Downloading {model} from the Hugging Face Hub. This happens once.", model=listed.with_size)

    def _load(self, model: str) -> Message | None:
        """Load the model, or return why it has to wait. The page then asks again, as it does during a download."""
        try:
            self.engine.models.load(model)
        except AllModelsInUseError as error:
            return Message("Waiting to load {model}. {reason}", code="model-waiting", model=model, reason=error.message)
        return None

    def refusal(self, work: Work) -> Message | None:
        """Return a message if the run has more texts than the server allows, or else None."""
        texts, limit = _uncached_texts(work), self.limits.run_texts
        if texts <= limit:
            return None
        return Message(
            "This run would process {texts:,} texts, but this server's limit is {limit:,}.",
            code="run-too-large",
            texts=texts,
            limit=limit,
        )

    def start_run(self, owner: Owner, work: Work) -> Job:
        """Start work that a visitor asked for, or refuse it if it is over the server's limits."""
        if isinstance(work, Training):
            self.limits.check_training()
            if any(isinstance(job.work, Training) and job.owner != owner for job in self.jobs.running(Priority.RUN)):
                raise PromptlabError(
                    Message("This server is already training a model. Try again later.", code="training-busy")
                )
        if refusal := self.refusal(work):
            raise PromptlabError(refusal)
        if work.is_long or _uncached_texts(work):
            self._make_room(owner, work)
        return self.jobs.start(owner, work, Priority.RUN, patience=self.limits.unwatched_seconds)

    def get_ready(self, *, prepares: bool) -> None:
        """Start loading the default model. With `prepares`, also precompute what quick accuracy estimates need."""
        task = default_task()
        prompt = preset(task.presets[0]).prompt
        with suppress(PromptlabError):  # the page reports the same error later
            self.limits.check_model(prompt.model)
            first = Call(partial(self._get_ready if prepares else self._warm_up, prompt))
            self.jobs.start(Owner(SERVER, "get ready"), first, Priority.AT_ONCE)
            if prepares and public.on_disk(task, "tuning"):
                self.tuning_set(task)  # beside the model, because the first page needs both

    def _warm_up(self, prompt: Prompt) -> None:
        """Load the model and run its first pass, which is slow, so that the first page need not."""
        top_tokens(self.engine, prompt, "A film.")

    def _get_ready(self, prompt: Prompt) -> None:
        """Load the default model and task, and queue idle jobs that cache attention keys and values for estimates."""
        engine, task = self.engine, default_task()
        self._warm_up(prompt)
        time.sleep(IDLE_SECONDS)  # so that the first page has the processor
        if public.on_disk(task, "test") or engine.without_texts(task, "test"):
            engine.measure(prompt, engine.dataset(task, "test"))
        sides = [prompt, prompt.replace(template=REFERENCES[task.language][1])]
        for side in sides if self.limits.prepare_ahead else ():
            if estimate := engine.estimate(engine.measure(side, public.load_split(task, "tuning"), MAX_ROWS)):
                self.jobs.start(Owner(SERVER, f"prepare {side.template}"), estimate, Priority.IDLE)

    def _make_room(self, owner: Owner, work: Work) -> None:
        """Refuse a run that the server has no room for, and stop the visitor's oldest runs if they have too many."""
        own = self.jobs.running(Priority.RUN, owner.visitor)
        earlier = [job.owner for job in own if job.owner != owner and _is_limited(job.work)]
        ending = {owner, *earlier[: int(max(0, len(earlier) + 1 - self.limits.runs_each))]}
        watched = self.jobs.queued_keys(Priority.RUN)
        staying = {job.key for job in self.jobs.running(Priority.RUN) if job.owner not in ending and job.key in watched}
        if len(staying) >= self.limits.runs and work.key not in staying:
            raise PromptlabError(
                Plural(
                    "This server has reached its limit of {n:,} run at a time. Try again later.",
                    "This server has reached its limit of {n:,} runs at a time. Try again later.",
                    len(staying),
                    code="too-many-runs",
                )
            )
        for one in ending - {owner}:
            reason = Plural(
                "Your newer run stopped this one, because the limit is {n} run per visitor. The progress is kept.",
                "Your newer run stopped this one, because the limit is {n} runs per visitor. The progress is kept.",
                int(self.limits.runs_each),
                code="stopped-for-newer-run",
            )
            self.jobs.stop(one, reason)


def _tuning_job(task: Task) -> str:
    return f"{task.id} tuning set"


def _is_limited(work: Work | None) -> bool:
    """Return whether work counts against the server's limits, because it is long or runs the model on texts."""
    return bool(work and (work.is_long or work.needs()))


def _uncached_texts(work: Work) -> int:
    return sum(len(one.missing(rows)) for one, rows in work.needs())
