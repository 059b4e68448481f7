"""Where the embedding model's files are: in a folder, or in Hugging Face's cache.

The hub's client is slow to import, so what it answered is remembered, a failure included.
"""

import os
import re
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import cache, prose
from gatework.support.errors import GateworkError, missing_extra
from gatework.support.hashing import fingerprint

TOKENIZER = "tokenizer.json"
# The quantized weights are a quarter of the size, and load and run faster.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
PATIENCE, RETRY_AFTER = 10, 3600  # seconds
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MODULES = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub")
_ALWAYS_HAS_RUNTIME = (3, 13)  # the last Python for which the extra installs it on every system


class Files(NamedTuple):
    tokenizer: str
    weights: str


def no_model(name: str, cause: str) -> GateworkError:
    return GateworkError(
        "no-model",
        f"The model {name} is not at hand: {prose.clip(prose.one_line(cause), 160)}",
        "Check search.model in gatework.yaml; `gatework search --meaning` tries again.",
    )


def _in_folder(folder: Path) -> Files | None:
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if weights and (folder / TOKENIZER).is_file():
        return Files(str(folder / TOKENIZER), str(weights))
    return None


def _from_hub(name: str) -> Files:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    cached = try_to_load_from_cache(name, TOKENIZER)
    if isinstance(cached, str) and (found := _in_folder(Path(cached).parent)):
        return found
    # A download retries for half a minute; this fails at once where there is no way to the hub.
    get_hf_file_metadata(hf_hub_url(name, TOKENIZER), timeout=PATIENCE)
    tokenizer = hf_hub_download(name, TOKENIZER)
    for weights in WEIGHTS:
        try:
            return Files(tokenizer, hf_hub_download(name, weights))
        except LocalEntryNotFoundError:
            raise
        except EntryNotFoundError:
            continue
    raise FileNotFoundError("it has no ONNX weights")


def locate(project: Project, *, insist: bool) -> Files:
    """The model's files, downloaded if need be. `insist` tries again after a recent failure."""
    missing = [name for name in _MODULES if not find_spec(name)]
    if missing == ["onnxruntime"] and sys.version_info[:2] > _ALWAYS_HAS_RUNTIME:
        raise GateworkError(
            "no-runtime",
            "Search by meaning needs onnxruntime, which the 'semantic' extra leaves out on a "
            "Python that has no build of it.",
            "Install gatework again on Python 3.13, as with pipx's `--python python3.13`.",
        )
    if missing:
        raise missing_extra("semantic")
    name, root = project.config.settings.search.model, str(project.root)
    folder = project.root / os.path.expanduser(name)
    if folder.is_dir() or not _HUB_NAME.fullmatch(name):
        if found := _in_folder(folder):
            return found
        raise no_model(name, f"no such folder holds {TOKENIZER} and model.onnx")
    asked = fingerprint([name, {k: v for k, v in os.environ.items() if k.startswith("HF_")}])
    saved = cache.load(root, "model")
    if isinstance(saved, tuple) and saved[0] == asked:
        _, when, paths, cause = saved
        if paths and all(map(os.path.isfile, paths)):
            return Files(*paths)
        if cause and not insist and 0 <= time.time() - when < RETRY_AFTER:
            raise no_model(name, cause)
    try:
        found = _from_hub(name)
    except Exception as error:  # The client raises its HTTP library's errors as well as its own.
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        cache.save(root, "model", (asked, time.time(), (), cause))
        raise no_model(name, cause) from error
    cache.save(root, "model", (asked, time.time(), tuple(found), ""))
    return found
