"""The models and the prompts that the Builder tries."""

from collections.abc import Sequence

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.starting import TEMPLATES, kind_of, language_of_texts, starting_prompt
from promptlab.engine.engine import Engine
from promptlab.engine.starting import runnable, split_names
from promptlab.engine.training_rows import with_labels_of
from promptlab.errors import PromptlabError, quoted
from promptlab.model.checkpoint import LISTED
from promptlab.model.loading import Model
from promptlab.prompt import Prompt
from promptlab.prompt.language import CHINESE_MODEL
from promptlab.prompt.presets import Preset
from promptlab.prompt.template import Template
from promptlab.prompt.turning import turned_round

LARGEST_DOWNLOAD = 600  # MB. A larger model is used only by name
_MASKED = {"english": "roberta-base", "chinese": CHINESE_MODEL}
_DECODER = "SmolLM2-135M-Instruct"  # it scores a name of several words as the phrase that it is
_DECODER_TOPICS = ["Message: [X]\nTopic: [MASK]", '"[X]" This message is about [MASK]']


def models_for(data: Dataset, allowed: Sequence[str]) -> list[str]:
    """Those that suit the data. Where none of them is allowed, the first that is."""
    suited = [_MASKED[language_of_texts(data)]]
    if has_english_topics(data):
        suited.insert(0, _DECODER)
    small = [name for name in allowed if name not in LISTED or LISTED[name].megabytes <= LARGEST_DOWNLOAD]
    if not small:
        raise PromptlabError(f"Every model on offer is over {LARGEST_DOWNLOAD} MB. Choose one by name.", "model")
    return [name for name in suited if name in small] or small[:1]


def prompts_for(model: Model, data: Dataset, start: Prompt, *, from_names: bool) -> list[Prompt]:
    """The start's words in each template. With `from_names`, they are names, and are made fit for the model."""
    templates = [] if from_names else [str(start.template)]
    if not model.supports.text_after_blank and has_english_topics(data):
        templates += _DECODER_TOPICS
    else:
        templates += TEMPLATES[kind_of(data)][language_of_texts(data)]
    templates += [offer.template for offer in data.task.templates]
    if not model.supports.text_after_blank:
        templates = [str(turned_round(Template.parse(template))) for template in templates]
    prompts = [start.replace(template=template, chat=start.chat and model.supports.chat) for template in templates]
    if from_names:
        prompts = [runnable(model.tokenizer, prompt) for prompt in prompts]
    if from_names and model.supports.text_after_blank:
        whole = prompts[:1] if language_of_texts(data) == "chinese" else []  # a lone character often means little
        prompts = [*whole, *(split_names(model.tokenizer, prompt) for prompt in prompts)]
    return list(dict.fromkeys(prompts))


def to_train(engine: Engine, prompt: Prompt, data: Dataset, allowed: Sequence[str]) -> Preset:
    """The prompt to fine-tune in this one's place, and a sentence if that is another.

    The small decoder reads topics' names best, but the masked model learns them as well, in under half the time.
    """
    masked = _MASKED["english"]
    is_as_built = prompt.model == _DECODER and str(prompt.template) in _DECODER_TOPICS and not prompt.demonstrations
    if not is_as_built or prompt.chat or masked not in allowed:
        return Preset(prompt, "")
    data = with_labels_of(prompt, data)
    start = starting_prompt(data).prompt.replace(model=masked, chosen=prompt.chosen)
    other = prompts_for(engine.models.load(masked), data, start, from_names=True)[0]
    return Preset(other, f"It trains {quoted(other.template)} on {masked}, which learns faster than {_DECODER}.")


def has_english_topics(data: Dataset) -> bool:
    return (kind_of(data), language_of_texts(data)) == ("topic", "english")
