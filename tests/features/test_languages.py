"""Which encoder a column gets, and words in any script."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from support import TWINS, error

import fewlabel
from fewlabel.defaults import ENGLISH_MODEL, MULTILINGUAL_MODEL
from fewlabel.features import TableEncoder
from fewlabel.features.encoders.languages import model_for
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.model_selection import hide_labels


def joined(*choices, space=" "):
    return [space.join(parts) for parts in product(*(each.split("|") for each in choices))]


ENGLISH = joined(
    "My card|The parcel|Our invoice|Your letter",
    "has not arrived|was sent back|is still missing|got lost",
    "this week|since Monday|again|at the office",
)
GERMAN = joined(
    "Meine Karte|Das Paket|Unsere Rechnung|Ihr Brief",
    "ist nicht angekommen|wurde zurückgeschickt|fehlt immer noch|ging verloren",
    "diese Woche|seit Montag|schon wieder|im Büro",
)
CHINESE = joined(
    "我的卡|这个包裹|我们的发票|你的信",
    "已经3天|过了12天|有5周|快2个月",
    "没有到|被退回|找不到|丢了",
    space="",
)
JAPANESE = joined(
    "カードが|荷物が|請求書が|手紙が",
    "3日も|12日も|5週間|2か月",
    "届きません|戻りません|ありません|遅れています",
    space="",
)
KHMER = joined("ខ្ញុំ|គាត់|យើង|ពួកគេ", "ចង់|បាន|នឹង|មិន", "ទៅផ្សារ|ញ៉ាំបាយ|អានសៀវភៅ|ទិញឡាន", space="")


@pytest.mark.parametrize(
    ("texts", "model"),
    [
        (ENGLISH, ENGLISH_MODEL),
        (joined("blue|steel|cheap|kids", "chair|lamp|sofa|rug"), ENGLISH_MODEL),
        (joined("Bosch GSR|Canon EOS|Xiaomi Redmi", "X20|18V|QZ-7"), ENGLISH_MODEL),
        ([f"{text} with the crème brûlée, señor" for text in ENGLISH], ENGLISH_MODEL),
        (ENGLISH + GERMAN[:1], ENGLISH_MODEL),
        (ENGLISH + GERMAN[:8] + CHINESE[:8], MULTILINGUAL_MODEL),
        (
            [text for pair in zip(ENGLISH, GERMAN, strict=True) for text in pair] * 7,
            MULTILINGUAL_MODEL,
        ),
        (GERMAN, MULTILINGUAL_MODEL),
        (joined("синий|новый", "стул|диван"), MULTILINGUAL_MODEL),
    ],
)
def test_the_encoder_follows_the_languages(texts, model):
    assert model_for(pl.Series(texts)) == model


def test_each_column_gets_its_own_encoder_and_keeps_it(monkeypatch, tmp_path):
    tiny = {ENGLISH_MODEL: TWINS / "bert", MULTILINGUAL_MODEL: TWINS / "mpnet"}
    encoders = {name: replace(SentenceEncoder.find(str(tiny[name])), windows=1) for name in tiny}
    monkeypatch.setattr(SentenceEncoder, "find", encoders.get)
    fewlabel.save(TableEncoder().fit(pl.DataFrame({"a": ENGLISH, "b": GERMAN})), tmp_path / "saved")
    encoder = fewlabel.load(tmp_path / "saved")
    assert encoder.columns_["b"].use.endswith(f"meaning by {tiny[MULTILINGUAL_MODEL]})")
    swapped = encoder.transform(pl.DataFrame({"a": GERMAN, "b": ENGLISH}))
    expected = [encoders[ENGLISH_MODEL](GERMAN), encoders[MULTILINGUAL_MODEL](ENGLISH)]
    np.testing.assert_array_equal(swapped, np.hstack(expected))


@pytest.mark.parametrize("texts", [CHINESE, JAPANESE, KHMER])
def test_sentences_without_spaces_are_text_whose_words_tell_classes(texts):
    truth = np.arange(64) % 4
    y = hide_labels(truth, 24, random_state=0)
    model = fewlabel.AutoClassifier(text_model=None, random_state=0)
    model.fit(pl.DataFrame({"a": texts}), y)
    assert model.encoder_.columns_["a"].use == "text (words)"
    assert error(model, truth, y) < 0.1


def test_short_names_are_matched_though_cut_off_and_run_together():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 400)
    trades = "PHARMACY", "RESTAURANT", "AIRLINES"
    owners = ("".join(rng.choice(list("ABDEGIKLMNORSU"), 5)) for _ in truth)
    names = [
        f"SQ *{owner}{trades[c][: rng.integers(6, 11)]} {rng.integers(9999)}"
        for owner, c in zip(owners, truth, strict=True)
    ]
    y = hide_labels(truth, 20, random_state=0)
    model = fewlabel.AutoClassifier(text_model=None, random_state=0)
    assert error(model.fit(pl.DataFrame({"a": names}), y), truth, y) < 0.05
