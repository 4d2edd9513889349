"""The files of a pretrained model, in a folder or on Hugging Face."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from fewlabel.errors import InputError
from fewlabel.features.encoders.cache import cache_folder
from fewlabel.files import digest, files_in, replacing

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 24 * 3600
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


@dataclass(frozen=True)
class Repository:
    """`kind` is "text" or "image". A model on Hugging Face is `listed` at one `revision`."""

    kind: str
    name: str
    revision: str | None = None
    listed: tuple[str, ...] = ()

    def listing(self) -> Self:
        """The same model as it is now, ready to say which files it has."""
        if self.is_folder:
            return replace(self, name=str(Path(self.name).resolve()))
        with self._online("its list of files"):
            revision, *listed = _listing(self.name)
        return replace(self, revision=revision, listed=tuple(listed))

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_dir()

    def has(self, file: str) -> bool:
        return Path(self.name, file).is_file() if self.is_folder else file in self.listed

    def path(self, file: str) -> Path:
        """The file on this disk. It is downloaded once."""
        if self.is_folder:
            if not self.has(file):
                raise self.refusal(f"lacks {file}")
            return Path(self.name, file)
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with self._online(f"its {file}"):
            path = try_to_load_from_cache(self.name, file, revision=self.revision)
            if not isinstance(path, str):
                logger.info("Downloading the %s model %s (%s)", self.kind, self.name, file)
                path = hf_hub_download(self.name, file, revision=self.revision)
        return Path(path)

    def settings(self, file: str) -> Any:
        """The content of a JSON file, or an empty dict if there is none."""
        return json.loads(self.path(file).read_bytes()) if self.has(file) else {}

    def version(self, files: Sequence[str]) -> str:
        """The commit on Hugging Face, or the digest of these files in a folder."""
        return _digests(self, files)[-1] if self.is_folder else str(self.revision)

    def checked_version(self, files: Callable[[Self], Sequence[str]]) -> str:
        """The same for a fitted model, whose folder must still hold what its `revision` says."""
        digests = _digests(self, files(self)) if self.is_folder else [str(self.revision)]
        if self.revision not in digests:
            raise InputError(
                f"The {self.kind} model in {self.name} has changed. Put it back, or fit again."
            )
        return digests[-1]

    def refusal(self, cause: str) -> InputError:
        return InputError(
            f"The {self.kind} model {self.name!r} {cause}. Pass --{self.kind}-model "
            f"({self.kind}_model= in Python) another Hugging Face model, a local folder, "
            "or 'none' to do without one."
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong with the model's files is put down to them."""
        try:
            yield
        except InputError, MemoryError:
            raise
        except Exception as error:  # The libraries that read them have no base class for errors.
            raise self.refusal(f"is damaged ({type(error).__name__}: {error})") from error

    @contextmanager
    def _online(self, what: str) -> Iterator[None]:
        from huggingface_hub import constants
        from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

        # People set a huge timeout to wait for a slow mirror. One of over 24 days overflows in the
        # client whenever it opens a connection.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
        try:
            yield
        except GatedRepoError as error:
            raise InputError(
                f"The {self.kind} model {self.name!r} is gated. Accept its terms at "
                f"https://huggingface.co/{self.name}, and {_LOG_IN}."
            ) from error
        except RepositoryNotFoundError as error:
            cause = f"is neither a folder nor public on Hugging Face. If it is private, {_LOG_IN}"
            cause += ". Most names start with an owner, as in sentence-transformers/NAME" * (
                "/" not in self.name
            )
            raise self.refusal(cause) from error
        except Exception as error:  # The client passes on its network library's errors.
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise self.refusal(
                f"is not a folder, and {what} could not be downloaded ({cause}). "
                f"Check the name and the network. If it is gated or private, {_LOG_IN}"
            ) from error


def _digests(folder: Repository, files: Sequence[str]) -> list[str]:
    """Of the first two files, which is what release 0.1.0 stored, and of all."""
    whole = hashlib.sha256(b"".join(folder.path(file).read_bytes() for file in files[:2]))
    short = whole.hexdigest()
    for file in files[2:]:
        whole.update(bytes.fromhex(digest(folder.path(file))))
    return [short, whole.hexdigest()]


def _listing(name: str) -> list[str]:
    """The commit and then the files. They are asked for once, so later fits need no network."""
    from huggingface_hub import model_info, snapshot_download

    kept = f"{quote(name, safe='')}.json"
    with suppress(OSError, ValueError):
        return json.loads((cache_folder() / kept).read_bytes())
    try:
        info = model_info(name, timeout=20)
    except Exception:
        with suppress(OSError):  # The model may have come with a copy of Hugging Face's cache.
            folder = Path(snapshot_download(name, local_files_only=True, allow_patterns=[]))
            return [folder.name, *(file.as_posix() for file in files_in(folder))]
        raise
    listing = [info.sha, *(file.rfilename for file in info.siblings)]
    with suppress(OSError), replacing(cache_folder() / kept) as draft:
        draft.write_text(json.dumps(listing))
    return listing
