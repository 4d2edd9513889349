"""Write tiny random models, and the vectors that sentence-transformers and transformers give.

The tests compare fewlabel with these vectors. Only this script needs the two libraries.
"""

import json
import string
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

HERE = Path(__file__).parent
TEXTS = ["a", "Two words", "the same size", "another word", "quite a long text, " * 9]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
SHAPES = {"dinov2": [(20, 20), (8, 40)], "vit": [(20, 20)]}


def scrambled(model):
    """Fresh biases are zero and fresh norms are one, which would hide mistakes."""
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model.eval()


def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    names = ["<s>", "<pad>", "</s>", "<unk>", *string.ascii_lowercase]
    names += [f"##{letter}" for letter in string.ascii_lowercase]
    letters = Tokenizer(models.WordPiece({n: i for i, n in enumerate(names)}, unk_token="<unk>"))
    letters.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [("<s>", 0), ("</s>", 2)]
    letters.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=marks)
    return PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="<pad>", eos_token="</s>")


def text_vectors(kind, pooling, steps, prompt):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from transformers import AutoConfig, AutoModel

    feed = {"hidden_dim" if kind == "distilbert" else "intermediate_size": 24}
    config = AutoConfig.for_model(kind, vocab_size=56, max_position_embeddings=160, **SIZES, **feed)
    with TemporaryDirectory() as folder:
        scrambled(AutoModel.from_config(config)).save_pretrained(folder)
        tokenizer().save_pretrained(folder)
        first = modules.Transformer(folder, max_seq_length=140 if kind == "mpnet" else 24)
    rest = [modules.Dense(16, 16) if step == "dense" else modules.Normalize() for step in steps]
    model = SentenceTransformer(
        modules=[first, modules.Pooling(16, **pooling), *rest],
        prompts={"own": prompt},
        default_prompt_name="own",
    )
    model.save(str(HERE / kind), create_model_card=False)
    return model.encode(TEXTS, normalize_embeddings=True)


def image_vectors(kind):
    from transformers import AutoConfig, AutoModel, AutoModelForImageClassification

    config = AutoConfig.for_model(kind, image_size=20, patch_size=4, intermediate_size=24, **SIZES)
    make = AutoModelForImageClassification if kind == "vit" else AutoModel
    model = scrambled(make.from_config(config))
    model.save_pretrained(HERE / kind)
    mean, std = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]
    settings = json.dumps({"image_mean": mean, "image_std": std})
    (HERE / kind / "preprocessor_config.json").write_text(settings)
    for size in SHAPES[kind]:
        pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
        batch = torch.tensor((pixels / 255 - mean) / std).float().permute(2, 0, 1)[None]
        tokens = model.base_model(batch).last_hidden_state[0].detach()
        parts = tokens[0], tokens[1:].mean(0), sum(tokens[1:].aminmax(dim=0))
        vector = torch.nn.functional.normalize(torch.stack(parts)).ravel() / 3**0.5
        yield {"pixels": pixels.tolist(), "vector": vector.tolist()}


if __name__ == "__main__":
    torch.manual_seed(0)
    several = ["max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
    recipes = {
        "bert": ({"pooling_mode": "cls"}, ["normalize", "dense", "normalize"], ""),
        "xlm-roberta": ({"pooling_mode": "mean"}, [], "ask: "),
        "mpnet": ({"pooling_mode": "mean", "include_prompt": False}, ["dense"], "ask: "),
        "distilbert": ({"pooling_mode": several}, [], ""),
    }
    vectors = {kind: text_vectors(kind, *recipe).tolist() for kind, recipe in recipes.items()}
    pictures = {kind: list(image_vectors(kind)) for kind in SHAPES}
    expected = {"texts": TEXTS, "vectors": vectors, "pictures": pictures}
    (HERE / "expected.json").write_text(json.dumps(expected))
