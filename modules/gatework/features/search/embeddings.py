"""Ranking by meaning: sentence embeddings on onnxruntime, each cached under its text's digest."""

import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from gatework.config.project import Project
from gatework.features.search.model_files import Files, no_model
from gatework.support import cache, layout
from gatework.support.stamps import Progress

MOST_TOKENS = 128  # The length that all-MiniLM-L6-v2 was trained on.
MOST_CHARACTERS = 2000  # More than those tokens ever span.
RELATED = 0.2  # A lower cosine is chance.


class Model:
    def __init__(self, project: Project, files: Files) -> None:
        # Unless told before it is imported, onnxruntime reports its use over the network.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.root = str(project.root)
        self.edition = [layout.signature(path) for path in files]
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Threads that spin while they wait take nearly twice the CPU on a busy machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self.session = onnxruntime.InferenceSession(
                files.weights, options, providers=["CPUExecutionProvider"]
            )
            self.inputs = [given.name for given in self.session.get_inputs()]
            self.size = len(self.embed("a"))
        except Exception as error:  # Both libraries raise plain Exceptions for a bad file.
            raise no_model(project.config.settings.search.model, str(error)) from error
        saved = cache.load(self.root, "vectors")
        self.vectors: dict[str, bytes] = (
            saved[1] if isinstance(saved, tuple) and saved[0] == self.edition else {}
        )

    def embed(self, text: str) -> NDArray[np.float32]:
        """One text at a time: in a batch, quantization would make each depend on the others."""
        tokens = self.tokenizer.encode(
            text[:MOST_CHARACTERS], padding=None, truncation=Truncation(MOST_TOKENS)
        )
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([given[name]], np.int64) for name in self.inputs}
        mean = self.session.run(None, feed)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)

    def learn(self, texts: Mapping[str, str], in_use: set[str], progress: Progress) -> None:
        """Embed `texts`, which are by digest, and forget the digests that are no longer in use."""
        if not texts:
            return
        try:
            for digest in progress(list(texts)):
                self.vectors[digest] = self.embed(texts[digest]).astype(np.float16).tobytes()
        finally:  # What was done before Ctrl-C is kept.
            kept = {digest: vector for digest, vector in self.vectors.items() if digest in in_use}
            cache.save(self.root, "vectors", (self.edition, kept))

    def nearest(self, query: str, digests: list[str], limit: int) -> list[int]:
        """The places in `digests` of the texts that are related to `query`, the nearest first."""
        data = b"".join(self.vectors[digest] for digest in digests)
        matrix = np.frombuffer(data, np.float16).reshape(-1, self.size)
        cosines = matrix.astype(np.float32) @ self.embed(query)
        order = np.argsort(-cosines, kind="stable")[:limit]
        return [int(place) for place in order if cosines[place] >= RELATED]
