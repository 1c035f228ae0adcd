"""A sentence becomes the last clause of a long one."""

from textattack_nmt.audit.tests.base import Sentence, find_sentence_end
from textattack_nmt.audit.tests.paragraph import ParagraphTest
from textattack_nmt.core.records import Edit
from textattack_nmt.languages.profile import LanguageProfile


class LongSentenceTest(ParagraphTest):
    description, is_optional = "long sentences", False

    def create_edit(self, sentence: Sentence) -> Edit | None:
        if not (contexts := self.select_contexts(sentence)):
            return None
        profile = sentence.profile
        clauses = [contexts[0], *(_lower_initial(text, profile) for text in contexts[1:])]
        prefix = "".join(clause[: find_sentence_end(clause)] + profile.clause_separator for clause in clauses)
        return sentence.create_edit((0, 1), prefix + _lower_initial(sentence.text, profile)[0])


def _lower_initial(text: str, profile: LanguageProfile) -> str:
    """Lower the first letter of ``text`` unless its first word may be a name, an acronym or a capitalized noun."""
    word = text.split()[0].rstrip(",;:")
    if not (word.istitle() and text[0].isalpha()) or word == "I" or profile.is_name(word, text, 0):
        return text
    is_noun = profile.names.noun_suffixes and (profile.dictionary.get_lemma(word) or word).istitle()
    return text if is_noun else profile.lowercase_text(text[0])[0] + text[1:]
