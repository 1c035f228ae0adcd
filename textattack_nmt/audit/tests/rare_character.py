"""Two characters are added after a word. Any 20 consecutive sentences cover all of ``RARE_CHARACTERS``."""

from textattack_nmt.audit.tests.base import EditTest, Sentence
from textattack_nmt.core.records import Edit

RARE_CHARACTERS = "§¬☃🙂•→¶†©°±✓★♥※‽⌘∞≈Ωßøłğþǂ字あ한عש\ufffd\ue000𝒜🦄✈¤®‰…"


class RareCharacterTest(EditTest):
    description, changes_meaning = "rare characters", False
    recommended_fix = "Retrain the system with a vocabulary that has these characters."

    def create_edit(self, sentence: Sentence) -> Edit | None:
        if not (words := sentence.find_free_words()):
            return None
        half = len(RARE_CHARACTERS) // 2
        characters = RARE_CHARACTERS[sentence.rank % half :: half]
        return sentence.insert_text(sentence.random.choice(words).end, " " + " ".join(characters))
