"""A SentencePiece vocabulary that both languages share, with subword regularisation (Kudo 2018)."""

import io
import json
from collections.abc import Iterable
from pathlib import Path

import sentencepiece
from transformers import MarianTokenizer

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.runtime.pretrained import load_directory, suppress_library_output

EOS_ID, UNK_ID, PAD_ID = 0, 1, 2
# SentencePiece's smoothing: lower values draw unlikely segmentations more often.
SAMPLING_ALPHA = 0.5


@suppress_library_output()
def train_vocabulary(
    texts: Iterable[str], size: int, directory: Path, *, src_lang: str, tgt_lang: str
) -> MarianTokenizer:
    """Save a Marian tokenizer in ``directory``, or load the one that an interrupted run saved there."""
    if not (directory / "tokenizer_config.json").exists():
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(texts),
                model_writer=model,
                vocab_size=size,
                hard_vocab_limit=False,
                character_coverage=0.9995,
                input_sentence_size=2_000_000,
                # NFKC would turn Chinese punctuation into ASCII, in translations too.
                normalization_rule_name="identity",
                eos_id=EOS_ID,
                unk_id=UNK_ID,
                pad_id=PAD_ID,
                bos_id=-1,
                minloglevel=2,
            )
        except RuntimeError as error:
            raise InputError(f"cannot fit {size} subwords to this corpus: {summarize_error(error)}") from error
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        source_path, target_path, vocabulary_path = (
            directory / name for name in ("source.spm", "target.spm", "vocab.json")
        )
        source_path.write_bytes(model.getvalue())
        target_path.write_bytes(model.getvalue())
        vocabulary_path.write_text(json.dumps({processor.id_to_piece(i): i for i in range(len(processor))}), "utf-8")
        tokenizer = MarianTokenizer(
            str(source_path), str(target_path), str(vocabulary_path), source_lang=src_lang, target_lang=tgt_lang
        )
        tokenizer.save_pretrained(directory)
    return load_directory(MarianTokenizer, directory, name=str(directory))


def sample_subwords(tokenizer: MarianTokenizer, texts: list[str], max_tokens: int) -> list[list[int]]:
    """Sample a segmentation of each text. One longer than ``max_tokens`` is replaced by the most probable one."""
    processor = tokenizer.spm_source
    sampled = processor.encode(texts, enable_sampling=True, alpha=SAMPLING_ALPHA, nbest_size=-1, num_threads=1)
    return [ids if len(ids) <= max_tokens else processor.encode(text) for text, ids in zip(texts, sampled, strict=True)]
