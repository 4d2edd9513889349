"""The encoders beside sentence-transformers and transformers: their speed and their vectors."""

import os
import time
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import AutoImageProcessor, AutoModel

from benchmarks.common import parser, publish
from fewlabel.defaults import ENGLISH_MODEL, IMAGE_MODEL, MULTILINGUAL_MODEL
from fewlabel.features.encoders.images import ImageEncoder
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.features.parsing.pictures import Pictures
from fewlabel.numerics.matrix import unit_rows

PROMPTS = {
    ENGLISH_MODEL: "",
    MULTILINGUAL_MODEL: "",
    "intfloat/e5-small-v2": "query: ",
    "sentence-transformers/all-mpnet-base-v2": "",
}


def compared(name, ours, theirs, items):
    """Processor time with the model loaded and the cache empty, and how alike the vectors are."""
    seconds, vectors = [], []
    with TemporaryDirectory() as os.environ["FEWLABEL_CACHE"]:
        for encode in (ours, theirs):
            encode(items[:1])
            start = time.process_time()
            vectors.append(unit_rows(encode(items[1:])))
            seconds.append(time.process_time() - start)
    cosines = np.sum(vectors[0] * vectors[1], axis=1)
    rates = (f"{len(cosines) / each:.0f}" for each in seconds)
    alike = f"{cosines.mean():.4f} / {cosines.min():.4f}"
    return [f"`{name.partition('/')[2]}`", *rates, f"{seconds[1] / seconds[0]:.1f}×", alike]


def text_row(name, texts):
    ours = replace(SentenceEncoder.find(name), windows=1)
    theirs = SentenceTransformer(name, device="cpu")
    return compared(name, ours, lambda some: theirs.encode(some, prompt=PROMPTS[name]), texts)


def picture_row(files):
    """Both get the whole picture at one size, so the pictures should be square."""
    ours, model = ImageEncoder.find(IMAGE_MODEL), AutoModel.from_pretrained(IMAGE_MODEL)
    size = {"height": ours.side, "width": ours.side}
    processor = AutoImageProcessor.from_pretrained(IMAGE_MODEL, size=size, do_center_crop=False)

    @torch.inference_mode()
    def theirs(some):
        inputs = processor([Image.open(BytesIO(file)) for file in some], return_tensors="pt")
        batches = inputs["pixel_values"].split(8)
        tokens = torch.cat([model(batch).last_hidden_state for batch in batches]).numpy()
        patches = tokens[:, 1:]
        parts = tokens[:, 0], patches.mean(axis=1), patches.max(axis=1) + patches.min(axis=1)
        return np.hstack([unit_rows(part) for part in parts])

    return compared(
        IMAGE_MODEL, lambda some: ours(Pictures(some), range(len(some))).vectors, theirs, files
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--texts", type=Path, required=True, help="a Parquet file of texts")
    options.add_argument("--pictures", type=Path, required=True, help="one of pictures as bytes")
    options.add_argument("--rows", type=int, default=300, help="texts, and ten times the pictures")
    arguments = options.parse_args()
    texts, files = (pl.read_parquet(p).to_series() for p in (arguments.texts, arguments.pictures))
    texts = texts.unique(maintain_order=True).sample(arguments.rows + 1, seed=0).to_list()
    rows = [text_row(name, texts) for name in PROMPTS]
    rows.append(picture_row(files.head(arguments.rows // 10 + 1)))
    header = ["Model", "Ours, rows a second", "Theirs", "Speed-up", "Cosine, mean / least"]
    publish("speed-text", header, rows, arguments.write)
