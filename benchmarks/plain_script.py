"""The model calls of `run --recipe attention` as a plain batched Transformers script. ``speed.py`` times it.

    python benchmarks/plain_script.py RESULTS MODEL [BEAMS] [LM]

It reads the sentences and edits from a finished run, so it has no attack logic and knows every input beforehand.
It makes fp32 calls in length-sorted batches: the gradient pass, the masked LM at the masked positions, and decoding.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM, AutoTokenizer

PREFIX = "translate English to German: "
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FORWARD_BATCH_SIZE, DECODING_BATCH_SIZE = (16, 64) if DEVICE == "cpu" else (256, 1024)


def iterate_batches(items: list[Any], size: int, key: Any = len) -> Iterator[list[Any]]:
    items = sorted(items, key=key)
    return (items[start : start + size] for start in range(0, len(items), size))


def mask_edits(row: dict[str, Any], mask: str) -> str:
    text = row["source"]
    for edit in reversed(row["edits"]):
        text = text[: edit["start"]] + mask + text[edit["end"] :]
    return text


def main(results: str, model_name: str, beams: str = "1", lm_name: str = "FacebookAI/roberta-base") -> None:
    rows = [json.loads(line) for line in Path(results, "results.jsonl").read_bytes().splitlines()]
    rows = [row for row in rows if row["status"] != "skipped"]
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = (
        AutoModelForSeq2SeqLM.from_pretrained(model_name, attn_implementation="eager").to(DEVICE).requires_grad_(False)
    )
    for batch in iterate_batches(rows, FORWARD_BATCH_SIZE, lambda row: len(row["source"])):
        sources, targets = [PREFIX + row["source"] for row in batch], [row["reference"] for row in batch]
        inputs = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt").to(DEVICE)
        embeddings = model.get_input_embeddings()(inputs.pop("input_ids")).requires_grad_()
        torch.autograd.grad(model(inputs_embeds=embeddings, **inputs, output_attentions=True).loss, embeddings)[0].cpu()
    with torch.no_grad():
        if lm_name != "none":
            lm, lm_tokenizer = (
                AutoModelForMaskedLM.from_pretrained(lm_name).to(DEVICE),
                AutoTokenizer.from_pretrained(lm_name),
            )
            for batch in iterate_batches(
                [mask_edits(row, lm_tokenizer.mask_token) for row in rows], FORWARD_BATCH_SIZE
            ):
                inputs = lm_tokenizer(batch, padding=True, return_tensors="pt").to(DEVICE)
                states = lm.base_model(**inputs).last_hidden_state[inputs.input_ids == lm_tokenizer.mask_token_id]
                lm.lm_head(states).topk(96).indices.tolist()
        texts = [PREFIX + text for row in rows for text in {row["source"], row["adversarial_source"]}]
        for batch in iterate_batches(texts, DECODING_BATCH_SIZE // int(beams)):
            inputs = tokenizer(batch, padding=True, return_tensors="pt").to(DEVICE)
            outputs = model.generate(**inputs, num_beams=int(beams), max_new_tokens=3 * inputs.input_ids.shape[1] + 16)
            tokenizer.batch_decode(outputs, skip_special_tokens=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
