"""A tag is put around one of the three longest words, which a translation is unlikely to omit."""

from textattack_nmt.audit.tests.base import EditTest, Sentence
from textattack_nmt.core.records import Edit

TAGS = (("<b>", "</b>"), ("<i>", "</i>"), ('<a href="/help">', "</a>"), ('<g id="1">', "</g>"))


class MarkupTest(EditTest):
    description, is_optional = "inline tags", True

    def create_edit(self, sentence: Sentence) -> Edit | None:
        if not (words := sorted(sentence.find_free_words(), key=lambda word: -len(word.text))[:3]):
            return None
        word, (opening_tag, closing_tag) = sentence.random.choice(words), TAGS[sentence.rank % len(TAGS)]
        return word.create_edit(opening_tag + word.text + closing_tag)
