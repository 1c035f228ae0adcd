"""Default model sizes and schedules."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ScheduleDefaults:
    steps: int
    batch_size: int
    learning_rate: float


@dataclass(frozen=True, kw_only=True)
class Preset(ScheduleDefaults):
    vocabulary_size: int
    hidden_size: int
    layer_count: int
    head_count: int
    feed_forward_size: int
    dropout: float
    lm_steps: int


FINE_TUNING = ScheduleDefaults(steps=1000, batch_size=32, learning_rate=1e-4)
# The learning rate of distillation is relative to the root mean square of each weight tensor.
DISTILLATION = ScheduleDefaults(steps=1300, batch_size=8, learning_rate=2e-3)
PRESETS = {
    # Vaswani et al.'s base model, with the 32K subwords of Zeng & Xiong (section 3).
    "base": Preset(
        vocabulary_size=32_000, hidden_size=512, layer_count=6, head_count=8, feed_forward_size=2048, dropout=0.1,
        batch_size=256, learning_rate=7e-4, steps=100_000, lm_steps=50_000,
    ),
    "small": Preset(
        vocabulary_size=6_000, hidden_size=192, layer_count=2, head_count=4, feed_forward_size=768, dropout=0.1,
        batch_size=96, learning_rate=2.5e-3, steps=4_000, lm_steps=1_500,
    ),
    # For checking a pipeline in seconds. It learns only synthetic languages.
    "tiny": Preset(
        vocabulary_size=400, hidden_size=48, layer_count=1, head_count=2, feed_forward_size=96, dropout=0.0,
        batch_size=32, learning_rate=5e-3, steps=300, lm_steps=60,
    ),
}  # fmt: skip
