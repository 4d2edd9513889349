"""How a text model is meant to be run, from the settings that sentence-transformers writes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from fewlabel.features.encoders.networks.architectures import (
    TEXT_TYPES,
    WEIGHTS,
    first_position,
    unsupported,
)
from fewlabel.features.encoders.networks.hub import Repository

TOKENIZER = "tokenizer.json"
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / np.sqrt(tokens.shape[1]),
    "weightedmean": lambda tokens: np.average(tokens, 1, 1 + np.arange(tokens.shape[1])),
    "lasttoken": lambda tokens: tokens[:, -1],
}
_LONGEST = 2048  # The memory that attention takes grows with the square of this.
# The E5 models were trained with a prefix, which only their documentation mentions.
_E5 = re.compile(r"(?i)(^|[^a-z\d])e5-(small|base|large)(?!.*instruct)[^/\\]*$")
# How protobuf writes a tensor's entry "location", up to the length of the file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


@dataclass(frozen=True)
class Step:
    """What follows the pooling: a linear layer from a file of `weights`, or else unit length."""

    weights: str | None = None
    tanh: bool = False


@dataclass(frozen=True)
class Recipe:
    """The defaults are how release 0.1.0 ran every model, from its ONNX file."""

    is_onnx: bool = True
    length: int = 256
    prompt: str = ""
    pools_prompt: bool = True
    lowercase: bool = False
    pooling: tuple[str, ...] = ("mean",)
    steps: tuple[Step, ...] = ()

    def files(self, model: Repository) -> tuple[str, ...]:
        """All that the vectors depend on. The second is the ONNX graph, if there is one."""
        network = _onnx_files(model) if self.is_onnx else ["config.json", WEIGHTS]
        return TOKENIZER, *network, *(step.weights for step in self.steps if step.weights)


def read_recipe(model: Repository) -> Recipe:
    config, modules = model.settings("config.json"), model.settings("modules.json")
    obstacle = unsupported(config, TEXT_TYPES) if model.has(WEIGHTS) else f"lacks {WEIGHTS}"
    if not model.has(TOKENIZER):
        raise model.refusal(f"lacks {TOKENIZER}")
    if obstacle and not model.has(_graph_file(model)):
        raise model.refusal(f"{obstacle}, and it has no onnx/model.onnx")
    own = model.settings("sentence_bert_config.json")
    recipe = Recipe(bool(obstacle), prompt=_prompt(model), lowercase=bool(own.get("do_lower_case")))
    if modules or not obstacle:
        stated = model.settings("tokenizer_config.json").get("model_max_length") or _LONGEST
        room = config.get("max_position_embeddings", _LONGEST) - first_position(config)
        length = min(own.get("max_seq_length") or stated, room, _LONGEST)
        recipe = replace(recipe, length=int(length))
    for module in modules:
        recipe = _with_module(recipe, model, module["type"].rpartition(".")[2], module["path"])
    return recipe


def _with_module(recipe: Recipe, model: Repository, kind: str, folder: str) -> Recipe:
    if kind == "Transformer":
        return recipe
    if kind == "Normalize":
        return replace(recipe, steps=(*recipe.steps, Step()))
    settings = model.settings(f"{folder}/config.json")
    if kind == "Pooling" and (pooling := _pooling(settings)) and set(pooling) <= set(POOLINGS):
        return replace(recipe, pooling=pooling, pools_prompt=settings.get("include_prompt", True))
    activation = settings.get("activation_function", "").rpartition(".")[2]
    if kind == "Dense" and activation in ("Tanh", "Identity"):
        step = Step(f"{folder}/{WEIGHTS}", activation == "Tanh")
        return replace(recipe, steps=(*recipe.steps, step))
    raise model.refusal(f"has a {kind} module in {folder!r} that is not supported")


def _pooling(settings: dict[str, Any]) -> tuple[str, ...]:
    """Older files have a flag for each mode, such as pooling_mode_cls_token."""
    if named := settings.get("pooling_mode"):
        return (named,) if isinstance(named, str) else tuple(named)
    flags = {key.removeprefix("pooling_mode_") for key, is_set in settings.items() if is_set}
    return tuple(mode for mode in POOLINGS if flags & {mode, f"{mode}_token", f"{mode}_tokens"})


def _prompt(model: Repository) -> str:
    settings = model.settings("config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    names = settings.get("default_prompt_name"), "classification", "Classification"
    stated = next((prompts[name] for name in names if prompts.get(name)), "")
    return stated or ("query: " if _E5.search(model.name) else "")


def _graph_file(model: Repository) -> str:
    return "model.onnx" if model.is_folder and model.has("model.onnx") else "onnx/model.onnx"


def _onnx_files(model: Repository) -> list[str]:
    """The graph, and the files beside it in which it keeps weights, such as model.onnx_data."""
    file = PurePosixPath(_graph_file(model))
    graph = model.path(str(file)).read_bytes()
    found = {graph[m.end() : m.end() + m[1][0]] for m in _LOCATION.finditer(graph)}
    return [str(file), *sorted(str(file.parent / name.decode(errors="replace")) for name in found)]
