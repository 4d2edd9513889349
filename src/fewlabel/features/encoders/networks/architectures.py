"""Where each architecture keeps its weights, and what it does before its first layer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fewlabel.features.encoders.networks.layers import (
    Affine,
    Layer,
    Stack,
    build_graph,
    start_session,
)

WEIGHTS = "model.safetensors"
_RELATIVE = "encoder.relative_attention_bias.weight"


@dataclass(frozen=True)
class _Names:
    """`parts` are the names within a layer, in the order of the fields of `Layer`."""

    layers: str
    parts: str
    outer_norm: str = "embeddings.LayerNorm"


_FEED = "intermediate.dense output.dense"
_BERT = _Names(
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    f"attention.output.LayerNorm {_FEED} output.LayerNorm",
)
_MPNET = _Names(
    "encoder.layer",
    "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
    f"attention.LayerNorm {_FEED} output.LayerNorm",
)
_DISTILBERT = _Names(
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
)
_VISION = (
    "attention.attention.query attention.attention.key attention.attention.value "
    "attention.output.dense"
)
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
TEXT_TYPES = dict.fromkeys(("bert", *_ROBERTAS), _BERT) | {
    "mpnet": _MPNET,
    "distilbert": _DISTILBERT,
}
IMAGE_TYPES = {
    "dinov2": _Names("encoder.layer", f"{_VISION} norm1 mlp.fc1 mlp.fc2 norm2", "layernorm"),
    "vit": _Names(
        "encoder.layer", f"{_VISION} layernorm_before {_FEED} layernorm_after", "layernorm"
    ),
}
_PLAIN = {
    "hidden_act": "gelu",
    "activation": "gelu",
    "position_embedding_type": "absolute",
    "use_swiglu_ffn": False,
    "is_decoder": False,
    "num_channels": 3,
    "auto_map": None,  # It names code of the model's own, which may do anything.
}


def unsupported(config: dict[str, Any], types: dict[str, _Names]) -> str | None:
    """Why a network with this config.json cannot be built, if it cannot."""
    if (kind := config.get("model_type")) not in types:
        return f"is of the type {kind!r}, and not one of {', '.join(types)}"
    odd = [key for key, plain in _PLAIN.items() if config.get(key, plain) != plain]
    return f"has the setting {odd[0]}={config[odd[0]]!r}, which is not supported" if odd else None


def first_position(config: dict[str, Any]) -> int:
    """Some architectures count positions from the number after that of their padding token."""
    is_shifted = config.get("model_type") in (*_ROBERTAS, "mpnet")
    return config.get("pad_token_id", 1) + 1 if is_shifted else 0


class Weights:
    """A safetensors file, without the prefix such as "bert." that a model with a head adds."""

    def __init__(self, path: Path) -> None:
        import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
        from safetensors import safe_open

        self._file = safe_open(path, "numpy")
        stored = self._file.keys()
        prefix = next(
            (key.partition("embeddings.")[0] for key in stored if "embeddings." in key), ""
        )
        self._names = {
            key.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): key
            for key in stored
        }

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._names[name]).astype(np.float32, copy=False)

    def affine(self, name: str) -> Affine:
        weight, bias = self[f"{name}.weight"], f"{name}.bias"
        return Affine(weight, self[bias] if bias in self else np.zeros(len(weight), np.float32))


class TextNetwork:
    """From token numbers (rows, length) to token vectors (rows, length, width)."""

    def __init__(self, config: dict[str, Any], weights: Weights, quantized: bool) -> None:
        self._words = weights["embeddings.word_embeddings.weight"]
        self._positions = weights["embeddings.position_embeddings.weight"][first_position(config) :]
        if (segments := "embeddings.token_type_embeddings.weight") in weights:
            self._positions = self._positions + weights[segments][0]
        self._relative = weights[_RELATIVE].T if _RELATIVE in weights else None
        self._session = _session(config, weights, quantized)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        inputs = {"tokens": self._words[ids] + self._positions[: ids.shape[1]]}
        if self._relative is not None:
            inputs["bias"] = self._relative.take(_distance_buckets(ids.shape[1]), axis=1)[None]
        return self._session.run(None, inputs)[0]


class ExportedNetwork:
    """The same from an ONNX file, which may also give one vector for each row."""

    def __init__(self, path: Path) -> None:
        self._session = start_session(path)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        inputs["position_ids"] = 0 * ids + np.arange(ids.shape[1])
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        return self._session.run(None, wanted)[0]


class ImageNetwork:
    """From one picture (height, width, 3) to its class token and a token for each patch."""

    def __init__(self, config: dict[str, Any], weights: Weights, quantized: bool) -> None:
        self._patches = weights.affine("embeddings.patch_embeddings.projection")
        positions = weights["embeddings.position_embeddings"][0]
        self._first = weights["embeddings.cls_token"][0] + positions[0]
        side = round((len(positions) - 1) ** 0.5)
        self._grid = positions[1:].reshape(side, side, -1)
        self._positions = lru_cache(maxsize=32)(self._stretched_positions)
        self._session = _session(config, weights, quantized)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        weight = self._patches.weight
        side = weight.shape[-1]
        rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
        patches = pixels.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3)
        tokens = patches.reshape(rows * columns, -1) @ weight.reshape(len(weight), -1).T
        tokens += self._patches.bias + self._positions(rows, columns)
        return self._session.run(None, {"tokens": np.vstack([self._first, tokens])[None]})[0][0]

    def _stretched_positions(self, rows: int, columns: int) -> np.ndarray:
        down, across = (_bicubic(len(self._grid), count) for count in (rows, columns))
        grid = across @ np.tensordot(down, self._grid, 1)
        return grid.reshape(rows * columns, -1).astype(np.float32)


def _session(config: dict[str, Any], weights: Weights, quantized: bool) -> Any:
    names = (TEXT_TYPES | IMAGE_TYPES)[config["model_type"]]
    stack = Stack(
        _layers(weights, names, config.get("num_hidden_layers") or config["n_layers"]),
        weights.affine(names.outer_norm),
        norm_first=config["model_type"] in IMAGE_TYPES,
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        takes_bias=_RELATIVE in weights,
    )
    return start_session(build_graph(stack, quantized))


def _layers(weights: Weights, names: _Names, count: int) -> Iterator[Layer]:
    for prefix in (f"{names.layers}.{number}" for number in range(count)):
        layer = Layer(*(weights.affine(f"{prefix}.{part}") for part in names.parts.split()))
        if f"{prefix}.layer_scale1.lambda1" in weights:
            first, second = (weights[f"{prefix}.layer_scale{n}.lambda1"] for n in (1, 2))
            layer = replace(
                layer, mix=_times(layer.mix, first), narrow=_times(layer.narrow, second)
            )
        yield layer


def _times(linear: Affine, factors: np.ndarray) -> Affine:
    return Affine(linear.weight * factors[:, None], linear.bias * factors)


def _distance_buckets(length: int) -> np.ndarray:
    """MPNet's 16 buckets each way: one for each distance below 8, then two for each doubling."""
    ahead = np.arange(length) - np.arange(length)[:, None]
    distance = abs(ahead)
    far = 8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(int)
    return 16 * (ahead > 0) + np.where(distance < 8, distance, np.minimum(far, 15))


def _bicubic(old: int, new: int) -> np.ndarray:
    """The matrix that resamples an axis as torch does. Pillow's and scipy's kernels differ."""
    centers = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centers).astype(int)[:, None] + np.arange(-1, 3)
    gap = abs(centers[:, None] - taps)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    return np.einsum(
        "nt,nto->no", np.where(gap <= 1, near, far), np.eye(old)[taps.clip(0, old - 1)]
    )
