"""The published criteria of an attack's success."""


def is_halved(clean: float, adversarial: float) -> bool:
    """TransFool's success (Sadrizadeh et al. 2023). A ``clean`` score of 0 cannot be halved."""
    return clean > 0 and adversarial <= clean / 2


def compute_relative_decrease(clean: float, adversarial: float) -> float:
    """TEAPOT's damage (Michel et al. 2019), from 0 to 1. An improvement counts as 0."""
    return max(0.0, (clean - adversarial) / clean) if clean > 0 else 0.0


def is_teapot_success(source_chrf: float, relative_decrease: float) -> bool:
    """Return whether the attack degraded the translation more than the source."""
    return source_chrf / 100 + relative_decrease > 1
