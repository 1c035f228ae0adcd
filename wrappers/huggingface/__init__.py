"""White-box victims on Transformers: encoder-decoders in ``seq2seq`` and decoder-only models in ``causal_lm``."""
