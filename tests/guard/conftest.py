import pytest

from textattack_nmt.guard import alignment


@pytest.fixture(autouse=True, scope="package")
def use_small_encoder():
    """LaBSE takes long to convert, and some machines lack it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "ENCODER_KEYS", ("minilm",))
        yield
