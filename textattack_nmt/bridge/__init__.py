"""What the TextAttack adapters share: texts, datasets, wrappers and results in TextAttack's own types."""

from importlib.util import find_spec

from textattack_nmt.core.errors import MissingExtraError

if find_spec("textattack") is None:
    raise MissingExtraError('this needs TextAttack; install the textattack extra: pip install ".[textattack]"')
