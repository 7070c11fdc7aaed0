"""Training a designer with TRL's GRPOTrainer."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import msgspec
from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOTrainer
from trl.models import unwrap_model_for_generation

from flowcanvas.batch import ModelSampler, Request, in_lockstep
from flowcanvas.chat import load_chat
from flowcanvas.errors import Outage
from flowcanvas.protocol import Observation
from flowcanvas.rollout import Rollout, Sampler, Style, roll_out
from flowcanvas.servers import Servers

T = TypeVar("T")


def task_dataset(servers: Servers, split: str | None = None) -> Dataset:
    """A row for each of the server's tasks. Its prompt is the task's id; the server supplies the wording."""
    return Dataset.from_dict({"prompt": [task.id for task in servers.tasks(split)]})


def canvas_reward(
    result: list[dict[str, Any] | None], log_metric: Callable[[str, float], None], **_: Any
) -> list[float | None]:
    """The server's reward. An outage has None, which TRL leaves out of its group."""
    for episode in result:
        log_metric("canvas/outages", episode is None)
        if episode is not None:
            for part in ("structure", "answer", "gate", "tokens"):
                log_metric(f"canvas/{part}", episode["parts"][part])
    return [None if episode is None else episode["parts"]["reward"] for episode in result]


class RolloutFunc:
    """A `rollout_func`. It plays one episode for each prompt, all at once.

    Reward functions get each episode's `result`, as a dict, and its `stop`. Both are
    None for an episode that ran out of retries, and its reward must be None too.
    """

    def __init__(self, servers: Servers, style: Style | None = None) -> None:
        self.servers, self.style = servers, style or Style()

    def __call__(self, prompts: Sequence[str], trainer: Any) -> dict[str, Any]:
        self._check(prompts, trainer)
        chat = load_chat(trainer.processing_class.name_or_path)

        async def episode(task: str, sample: Sampler) -> Rollout:
            limit = trainer.max_completion_length
            return await self.servers.run(task, lambda client: roll_out(client, task, chat, sample, self.style, limit))

        def play() -> list[Rollout | Outage]:
            with _engine(trainer, self.style) as complete:
                return asyncio.run(in_lockstep([partial(episode, task) for task in prompts], complete))

        played = _outside_event_loop(play)
        outages = [outage for outage in played if isinstance(outage, Outage)]
        # Beside other rewards, TRL would count a missing one as zero. And when most fail, as past
        # the token cap, the rest are no fair sample: they are those that needed no new reply.
        if outages and (len(trainer.reward_funcs) > 1 or 2 * len(outages) > len(played)):
            raise outages[0]
        end = [chat.end_of_turn]
        nothing = Rollout(end, Observation("", False), ids=end, logprobs=[0.0], supports=[end])
        rollouts = [nothing if isinstance(rollout, Outage) else rollout for rollout in played]
        return {
            "prompt_ids": [rollout.prompt_ids for rollout in rollouts],
            "completion_ids": [rollout.ids for rollout in rollouts],
            "logprobs": [rollout.logprobs for rollout in rollouts],
            "env_mask": [rollout.mask for rollout in rollouts],
            "supports": [rollout.supports for rollout in rollouts],
            "stop": [rollout.last.stop for rollout in rollouts],
            "result": [msgspec.to_builtins(rollout.last.result) for rollout in rollouts],
        }

    def _check(self, prompts: Sequence[str], trainer: Any) -> None:
        """Refuse settings under which the trainer would score another distribution than was sampled."""
        args = trainer.args
        if not all(isinstance(prompt, str) for prompt in prompts):
            raise ValueError("each prompt must be the id of one of the server's tasks; see task_dataset")
        if args.top_p < 1 or (args.top_k or 0) > 0 or args.min_p or args.repetition_penalty != 1:
            raise ValueError("top_p, top_k, min_p and repetition_penalty must be off: the trainer cannot apply them")
        if args.generation_kwargs or args.temperature <= 0 or trainer.max_completion_length is None:
            raise ValueError("give a positive temperature, a max_completion_length and no generation_kwargs")
        if self.style.action_mask and (trainer.use_vllm or not isinstance(trainer, CanvasTrainer)):
            raise ValueError("the action mask needs CanvasTrainer, which scores under the same mask, and no vLLM")
        if trainer.tools:
            raise ValueError("with tools, TRL ignores env_mask and would train on the feedback")
        if trainer.is_fsdp_enabled and not trainer.use_vllm:
            raise ValueError("FSDP needs use_vllm, since processes sample for different lengths")


class CanvasTrainer(GRPOTrainer):  # type: ignore[misc]
    """GRPOTrainer with `RolloutFunc`, and by default `canvas_reward` and all the server's tasks.

    It scores tokens under the action mask if they were sampled under it, and saves
    designer.json with every adapter.
    """

    def __init__(self, model: Any, servers: Servers, style: Style | None = None, **options: Any) -> None:
        self._metadata = servers.metadata()
        options.setdefault("reward_funcs", canvas_reward)
        if "train_dataset" not in options:
            options["train_dataset"] = task_dataset(servers)
        super().__init__(model, rollout_func=RolloutFunc(servers, style), **options)

    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        super().save_model(output_dir, *args, **kwargs)
        if self.args.should_save:
            self.rollout_func.style.write_card(output_dir or self.args.output_dir, self._metadata)

    def _generate(self, prompts: list[str]) -> tuple[Any, ...]:
        # TRL can normalise over each token's support, but takes none from a rollout_func.
        *head, supports, extra, images = super()._generate(prompts)
        if self.rollout_func.style.action_mask:
            supports = extra["supports"]
        return *head, supports, extra, images


@contextmanager
def _engine(trainer: Any, style: Style) -> Iterator[Callable[[list[Request]], bool]]:
    """What completes the turns: the trainer's vLLM if it has one, or else its model."""
    if trainer.use_vllm:
        vllm = trainer.vllm_generation
        whole, vllm.max_completion_length = vllm.max_completion_length, style.turn_tokens
        try:
            yield partial(_complete_with_vllm, vllm)
        finally:
            vllm.max_completion_length = whole
        return
    training = trainer.model.training
    trainer.model.eval()  # no dropout
    try:
        with (
            unwrap_model_for_generation(
                trainer.model_wrapped,
                trainer.accelerator,
                gradient_checkpointing_kwargs=trainer.args.gradient_checkpointing_kwargs,
            ) as model,
            trainer.accelerator.autocast(),
        ):
            yield ModelSampler(model, trainer.temperature)
    finally:
        trainer.model.train(training)


def _complete_with_vllm(vllm: Any, requests: list[Request]) -> bool:
    # Generation is collective, so a process takes part until none has a turn left.
    if not any(gather_object([len(requests)])):
        return False
    _, replies, logprobs, *_ = vllm.generate([request.before for request in requests], None, num_generations=1)
    for request, reply, scores in zip(requests, replies, logprobs or [], strict=True):
        request.turn.take_all(reply, [sampled for sampled, *_ in scores])
    return True


def _outside_event_loop(work: Callable[[], T]) -> T:
    """Call `work` in this thread, unless that runs an event loop as a notebook's does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    return work()
