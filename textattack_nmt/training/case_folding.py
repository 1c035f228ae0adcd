"""A tokenizer rule that reads passages in capitals as lower case. It is stored in ``tokenizer.json``.

Upper case changes every subword of a sentence, and a short training run cannot teach a second spelling of each word.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tokenizers import Regex, Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast

from textattack_nmt.wrappers.huggingface.tokenizer import FAMILY_BY_MODEL_TYPE

COMMON_WORD_COUNT = 300
# A word that the corpus has in capitals more often than this, such as US or IT, is also an acronym.
MAX_UPPERCASE_SHARE = 0.02
MAX_ALPHABET_SIZE = 64
# Unicode reserves these two noncharacters for a program's internal use.
PASSAGE_END, WORD_END = "\ufdd0", "\ufdd1"
# Each lookahead is bounded, so that the time is linear in the length of the text.
CASELESS_TOKEN = r"[^\s\p{Ll}]{1,40}(?!\S)"
OPENING, CLOSING = r"[\"'“‘„«(¿¡]{0,3}", r"[.,;:!?…\"'”’“»)]{0,6}(?!\S)"
PLAIN_WORD = rf"{OPENING}\p{{Lu}}[\p{{Lu}}'’-]{{0,30}}{CLOSING}"


def supports_case_folding(model: Any, tokenizer: Any) -> bool:
    """Transformers 5 loads a stored normalizer only into its generic tokenizer class, which can replace T5's alone."""
    return FAMILY_BY_MODEL_TYPE.get(model.config.model_type) == "t5" and tokenizer.is_fast


def has_case_folding(tokenizer: Any) -> bool:
    normalizer = tokenizer.backend_tokenizer.normalizer if tokenizer.is_fast else None
    return normalizer is not None and PASSAGE_END.encode() in normalizer.__getstate__()


def create_case_normalizer(texts: Iterable[str]) -> normalizers.Normalizer | None:
    """Fold three or more consecutive tokens without a lower-case letter, if one is a common word of ``texts``.

    A list of acronyms has no such word. A token with a digit or a symbol, such as a placeholder or URL, is not changed.
    Return None if ``texts`` have no cased words.
    """
    counts = Counter(word for text in texts for word in re.findall(r"\b[^\W\d_]{2,30}\b", text))
    words = [word for word, _ in counts.most_common() if word.islower()]
    common_words = [word.upper() for word in words if counts[word.upper()] <= MAX_UPPERCASE_SHARE * counts[word]]
    if not common_words:
        return None
    common_word = rf"{OPENING}(?:{'|'.join(common_words[:COMMON_WORD_COUNT])}){CLOSING}"
    passage = (
        rf"(?=(?:{CASELESS_TOKEN}\s+){{0,30}}?{common_word})(?=(?:{CASELESS_TOKEN}\s+){{2}}{CASELESS_TOKEN})"
        rf"{CASELESS_TOKEN}(?:\s+{CASELESS_TOKEN})*"
    )
    corpus_letters = [letter for letter, _ in Counter("".join(words)).most_common(MAX_ALPHABET_SIZE)]
    letters = {letter.upper() for letter in (*corpus_letters, *"abcdefghijklmnopqrstuvwxyz")}
    replacements = [
        (rf"(?<!\S){passage}\K", f" {PASSAGE_END}"),
        (rf"(?<!\S){PLAIN_WORD}(?=[^\p{{Ll}}]{{0,2000}}?{PASSAGE_END})\K", WORD_END),
        *((rf"{letter}(?=\S{{0,40}}?{WORD_END})", letter.lower()) for letter in sorted(letters) if len(letter) == 1),
        (f" {PASSAGE_END}|{WORD_END}", ""),
    ]
    return normalizers.Sequence([normalizers.Replace(Regex(pattern), content) for pattern, content in replacements])


def add_case_folding(tokenizer: Any, texts: Iterable[str]) -> Any:
    """Return a copy of ``tokenizer`` with the rule for the language of ``texts``, or itself if none is needed."""
    if has_case_folding(tokenizer) or (normalizer := create_case_normalizer(texts)) is None:
        return tokenizer
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.normalizer = normalizers.Sequence([step for step in (backend.normalizer, normalizer) if step is not None])
    sentinels = [token for token in tokenizer.all_special_tokens if token not in tokenizer.special_tokens_map.values()]
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_input_names=tokenizer.model_input_names,
        model_max_length=tokenizer.model_max_length,
        clean_up_tokenization_spaces=tokenizer.clean_up_tokenization_spaces,
        **{"additional_special_tokens": sentinels} | tokenizer.special_tokens_map,
    )
