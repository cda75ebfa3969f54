"""A sentence-embedding model on ONNX Runtime. Importing this needs the `semantic` extra."""

import json
import os
import platform
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from mnemark.core.errors import StoreError

Vectors = NDArray[np.float32]

_MOST_TOKENS = 256
_MOST_TOKENS_OF_PARAPHRASE_MODELS = 128  # the default model is one; not every copy of it says so
_MOST_CHARACTERS = 2000
_BATCH = 16
_IS_ARM = platform.machine().lower() in ("arm64", "aarch64")
# The quantised file is a quarter of the size. Publishers name it differently.
_WEIGHTS = (
    "onnx/model_qint8_arm64.onnx" if _IS_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_TOKENIZER, _POOLING, _LENGTH = "tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json"
_UNAVAILABLE = "semantic-unavailable"
_UNRELATED = (
    *("how long should lentils soak", "The invoice was paid in March."),
    *("who won the cup final", "Glaciers carve deep valleys."),
    *("my bicycle chain keeps slipping", "The choir rehearses on the second floor."),
)


class Embedder:
    """`name` is a Hugging Face name or a folder. Raises StoreError if it cannot be loaded."""

    def __init__(self, name: str) -> None:
        self.name = name
        weights, tokenizer, pooling, length = files_of(name)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False  # a server lives long, and should give memory back
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            settings = Tokenizer.from_file(tokenizer)
            most_tokens = token_limit(name, length)
            settings.padding, settings.truncation = None, Truncation(most_tokens)
            self._tokenizer = settings.compile()
            self._by_first_token = _pools_by_first_token(pooling)
        except Exception as error:  # neither library has an error family
            raise StoreError(_UNAVAILABLE, f"The model {name} cannot be loaded: {error}") from error
        self._inputs = {put.name for put in self._session.get_inputs()}
        # Vectors of two models do not compare, and a folder's contents can change under one name.
        self.identity = f"{name} {Path(weights).name} {Path(weights).stat().st_size} {most_tokens}"
        self._is_e5 = "e5" in Path(name).name.lower().split("-")
        # Models differ in how alike they find texts that have nothing in common: about 0 for some, 0.7 for others.
        questions, statements = _UNRELATED[::2], _UNRELATED[1::2]
        self.baseline = max(0.0, float((self.embed(questions, as_query=True) @ self.embed(statements).T).mean()))

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Vectors:
        """One unit vector a text. Only the start of a long text counts."""
        prefix = ("query: " if as_query else "passage: ") if self._is_e5 else ""
        readable = (text[:_MOST_CHARACTERS].encode(errors="replace").decode() for text in texts)
        encoded = [self._tokenizer.encode(prefix + text).ids for text in readable]
        by_length = sorted(range(len(encoded)), key=lambda index: len(encoded[index]))
        if not by_length:
            return np.zeros((0, 0), np.float32)
        batches = (by_length[start : start + _BATCH] for start in range(0, len(by_length), _BATCH))
        vectors = np.concatenate([self._run([encoded[index] for index in batch]) for batch in batches])
        return vectors[np.argsort(by_length)]

    def _run(self, batch: list[list[int]]) -> Vectors:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {key: value for key, value in inputs.items() if key in self._inputs})[0]
        if output.ndim == 3:
            output = output[:, 0] if self._by_first_token else (output * mask[:, :, None]).sum(axis=1)
        unit: Vectors = (output / np.linalg.norm(output, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)
        return unit


def token_limit(name: str, config: str) -> int:
    """As much as the model was trained on: what lies beyond only blurs its vector. `config` may be empty."""
    stated = json.loads(Path(config).read_bytes()).get("max_seq_length") if config else None
    usual = _MOST_TOKENS_OF_PARAPHRASE_MODELS if "paraphrase-multilingual" in name.lower() else _MOST_TOKENS
    return min(int(stated or usual), _MOST_TOKENS)


def _pools_by_first_token(path: str) -> bool:
    return bool(path and json.loads(Path(path).read_bytes()).get("pooling_mode_cls_token"))


def files_of(name: str) -> tuple[str, str, str, str]:
    """The paths of the weights, the tokenizer and, where there are any, the configs of pooling and length."""
    folder = Path(os.path.expanduser(name))  # Path.expanduser raises for an unknown user
    if folder.is_dir() or name.startswith(("/", "~", ".")) or folder.is_absolute():
        sources = [_from_folder(folder)]
    else:  # once downloaded, a model is used without asking the network
        sources = [_from_hub(name, cached=True), _from_hub(name, cached=False)]
    for fetch in sources:
        if (tokenizer := fetch(_TOKENIZER)) and (weights := next(filter(None, map(fetch, _WEIGHTS)), "")):
            return weights, tokenizer, fetch(_POOLING), fetch(_LENGTH)
    raise StoreError(
        _UNAVAILABLE,
        f"No {_TOKENIZER} and ONNX weights could be had for the model {name}. Check the network, or set "
        "`search.model` to another Hugging Face name or to a folder that holds them.",
    )


def _from_folder(folder: Path) -> Callable[[str], str]:
    return lambda file: str(path) if (path := folder / file).is_file() else ""


def _from_hub(name: str, *, cached: bool) -> Callable[[str], str]:
    def fetch(file: str) -> str:
        from huggingface_hub import hf_hub_download

        try:
            return str(hf_hub_download(name, file, local_files_only=cached))
        except Exception:  # absent, offline, refused or misnamed: the hub and its HTTP client raise many kinds
            return ""

    return fetch
