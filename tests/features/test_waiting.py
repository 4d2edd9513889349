import selectors

import huggingface_hub
from huggingface_hub import constants

from fewlabel.features.encoders.networks.hub import Repository


def test_a_download_starts_however_long_the_user_is_willing_to_wait(monkeypatch, tmp_path):
    def download(name, file, revision):
        """The client waits for its connection with a selector, and an empty file is ready."""
        with selectors.PollSelector() as selector, (tmp_path / file).open("w") as ready:
            selector.register(ready, selectors.EVENT_WRITE)
            selector.select(constants.HF_HUB_ETAG_TIMEOUT)
        return tmp_path / file

    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert Repository("text", "no/such-model", "abc").path("config.json").exists()
