"""py3langid's language identification model, evaluated on a batch of texts with array operations."""

import lzma
import unicodedata
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_DIR, MODEL_FILE

from textattack_nmt.runtime.conversions import open_cached_conversion

# No UTF-8 text has this byte, so it returns the automaton to its initial state.
_SEPARATOR = b"\xff"


class LanguageIdentifier:
    """A naive Bayes model over byte n-grams, which an Aho-Corasick automaton finds. A label has a column per script."""

    def __init__(self, directory: Path) -> None:
        model = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in directory.glob("*.npy")}
        self.labels: list[str] = model["classes"].tolist()
        self._priors, self._weights, self._features = model["pc"], model["ptc"], model["out_feat"]
        self._transitions, self._row_offsets = model["nextmove"], model["nextmove_row"].astype(np.intp) << 8

    def identify_languages(self, texts: Sequence[str]) -> list[str]:
        return [self.labels[index] for index in self._score_texts(texts).argmax(axis=1).tolist()]

    def compute_log_likelihoods(self, text: str) -> dict[str, float]:
        """Return the log-likelihood of each label, which is the highest of its columns."""
        [scores] = self._score_texts([text])
        return dict(sorted(zip(self.labels, scores.tolist(), strict=True)))

    def _score_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        texts = [unicodedata.normalize("NFC", text.lower() if text.isupper() else text) for text in texts]
        data = np.frombuffer(_SEPARATOR.join(text.encode(errors="surrogatepass") for text in texts), np.uint8)
        # A state depends on the last few bytes only, so all positions advance together until none changes.
        states = np.zeros(len(data) + 1, np.intp)
        while not np.array_equal(states[1:], successors := self._transitions[self._row_offsets[states[:-1]] + data]):
            states[1:] = successors
        features, feature_count = self._features[successors], len(self._weights)
        keys = np.cumsum(data == _SEPARATOR[0]) * feature_count + features
        keys, counts = np.unique(keys[features >= 0], return_counts=True)
        weights = self._weights.take(keys % feature_count, axis=0)
        log_counts = np.log1p(counts, dtype=np.float32)
        bounds = np.searchsorted(keys, np.arange(len(texts) + 1) * feature_count).tolist()
        # A text without n-grams has equal scores.
        scores = np.zeros((len(texts), len(self.labels)), np.float32)
        for row, start, end in zip(scores, bounds, bounds[1:], strict=False):
            if start < end:
                np.add(log_counts[start:end].dot(weights[start:end]), self._priors, out=row)
        return scores


@cache
def load_identifier() -> LanguageIdentifier:
    """Decompression takes longer than a check of 2,000 rows, so its result is cached on disk where that is writable."""
    try:
        with open_cached_conversion("float32", _extract_model, "py3langid") as directory:
            return LanguageIdentifier(directory)
    except OSError:
        with TemporaryDirectory(ignore_cleanup_errors=True) as name:
            _extract_model(Path(name))
            return LanguageIdentifier(Path(name))


def _extract_model(directory: Path) -> None:
    with np.load(BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as model:
        for name, array in model.items():
            np.save(directory / name, array.astype(np.float32) if array.dtype == np.float16 else array)
