"""``nmt-attack train``: distillation, the paper's loss, and training from scratch."""
