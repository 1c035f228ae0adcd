"""Training on Transformers' Trainer: victims, the paper's LM pair, adversarial fine-tuning and distillation."""
