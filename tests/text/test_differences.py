from hypothesis import given
from hypothesis import strategies as st

from textattack_nmt.core.records import apply_edits
from textattack_nmt.text.differences import compute_edits

TEXTS = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("ab  中文\u0301'-.1"), max_size=40)


@given(TEXTS, TEXTS)
def test_edits_transform_the_text_into_the_changed_text(text, changed):
    assert apply_edits(text, compute_edits(text, changed, "zh")) == changed


def test_each_changed_word_is_one_edit():
    edits = compute_edits("The old cat sat, today.", "The new dog sat, to\u200bday.")
    assert [(edit.old, edit.new) for edit in edits] == [("old", "new"), ("cat", "dog"), ("today", "to\u200bday")]
