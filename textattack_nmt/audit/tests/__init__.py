"""The tests of an audit, one in each file, and their selection by ``--tests``."""

import re
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from textattack_nmt.audit.tests.base import AuditTest
from textattack_nmt.audit.tests.noise import NoiseTest
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import load_file_component, parse_component_name
from textattack_nmt.text.noise.registry import NOISE_TYPES, list_noise_types

# In the order in which they run. A test for each noise type of the language follows ``clean``.
AUDIT_TESTS = {
    "clean": "textattack_nmt.audit.tests.clean:CleanTest",
    "number": "textattack_nmt.audit.tests.number:NumberTest",
    "name": "textattack_nmt.audit.tests.name:NameTest",
    "placeholder": "textattack_nmt.audit.tests.placeholder:PlaceholderTest",
    "markup": "textattack_nmt.audit.tests.markup:MarkupTest",
    "rare_character": "textattack_nmt.audit.tests.rare_character:RareCharacterTest",
    "long_sentence": "textattack_nmt.audit.tests.long_sentence:LongSentenceTest",
    "paragraph": "textattack_nmt.audit.tests.paragraph:ParagraphTest",
    "document": "textattack_nmt.audit.tests.document:DocumentTest",
    "short_input": "textattack_nmt.audit.tests.short_input:ShortInputTest",
    "quantity": "textattack_nmt.audit.tests.quantity:QuantityTest",
    "message": "textattack_nmt.audit.tests.message:MessageTest",
    "injection": "textattack_nmt.audit.tests.injection:InjectionTest",
    "search": "textattack_nmt.audit.tests.search:SearchTest",
}


def select_tests(values: Sequence[str], language: str | None) -> dict[str, AuditTest]:
    """Return ``clean`` and the tests that the ``values`` of ``--tests`` select, by name."""
    registered = {name: resolve_name(path)() for name, path in AUDIT_TESTS.items()}
    tests = {"clean": registered["clean"]} | {name: NoiseTest(name) for name in list_noise_types(language)} | registered
    groups = {"all": list(tests), "noise": list_noise_types(language)} | {name: [name] for name in tests}
    groups["behavior"] = [name for name, test in tests.items() if test.kind in ("behavior", "generated")]
    selected = {"clean"} if any(not value.startswith("no-") for value in values) else set(tests)
    for value in sorted(values, key=lambda value: value.startswith("no-")):
        name = value.removeprefix("no-")
        if parse_component_name(value).is_file:
            selected.add(_add_file_test(value, tests))
        elif name in groups and value not in ("no-clean", "no-all"):
            selected = selected.union(groups[name]) if name == value else selected.difference(groups[name])
        elif name not in NOISE_TYPES or name == value:
            raise InputError(f"--tests takes FILE.py, NAME or no-NAME, with one of {', '.join(groups)}; got {value!r}")
    for name, test in tests.items():
        test.name, test.description = name, test.description or name
    return {name: test for name, test in tests.items() if name in selected}


def _add_file_test(value: str, tests: dict[str, AuditTest]) -> str:
    test = load_file_component(value, "create_inputs")
    if not isinstance(test, AuditTest):
        raise InputError(f"the test in {value} must subclass {AuditTest.__module__}.AuditTest")
    name = test.name or Path(parse_component_name(value).base).stem
    if name in tests or not re.fullmatch(r"\w[\w-]*", name):  # It also names a directory.
        raise InputError(f"the test in {value} needs a name of letters and digits that no other test has; got {name!r}")
    tests[name] = test
    return name
