"""An ordinary Seq2SeqTrainer script, made adversarial by the class and its ``attack`` argument.

python examples/harden_with_trainer.py
"""

import tempfile

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, DataCollatorForSeq2Seq, Seq2SeqTrainingArguments

from textattack_nmt import AdversarialTrainer

PAIRS = [
    ("The house is very small.", "Das Haus ist sehr klein."),
    ("The police are looking for witnesses.", "Die Polizei sucht Zeugen."),
]

tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
rows = [tokenizer(f"translate English to German: {source}", text_target=target) for source, target in PAIRS]

with tempfile.TemporaryDirectory() as output_directory:
    trainer = AdversarialTrainer(
        model,
        Seq2SeqTrainingArguments(output_directory, max_steps=2, save_strategy="no", report_to=[]),
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        train_dataset=rows,
        processing_class=tokenizer,
        attack={"src_lang": "en", "tgt_lang": "de", "recipe": "attention", "edit": "char"},
    )
    print(trainer.train().training_loss)
