"""English word forms from lemminflect's dictionary, and rules for meaning-preserving substitutions."""

from functools import lru_cache

import lemminflect

INFLECTED = ("NOUN", "VERB", "AUX", "ADJ")

# Substitutes of function words: near-synonyms, and grammatical errors that preserve the meaning.
_TABLE = """
the > a an this that these those | a > an the | an > a the | this > that the | these > those the |
those > these the | that > which this who | which > that who | who > that whom which | whom > who |
in > at on inside within into | at > in on | on > upon at in | upon > on | within > in inside |
inside > in within | to > for | for > to | into > to in | toward towards > toward towards to | of > for |
and > plus | but > yet though although | though although > though although while | because > since as |
while whilst > while whilst as when | about > around approximately roughly regarding concerning on |
around > about round approximately | approximately roughly > about around approximately roughly |
over > above across | under > below beneath underneath | among amongst > among amongst | until till > until till |
also > too likewise additionally | may might > may might could | can > could may | could > can might may |
will > shall would | would > will | must > should | should > must ought | each every > each every |
many > numerous several much | several > many numerous multiple some | some > several certain |
after > following | during > throughout in | across > throughout around over |
throughout > across through during | with > alongside | via through > via through by | by > via through |
if > whether | whether > if | very > extremely really highly | really > truly very |
quite > fairly rather pretty | just only > just only merely simply | however > nevertheless nonetheless though |
someone somebody > someone somebody | everyone everybody > everyone everybody | anyone anybody > anyone anybody |
almost nearly > almost nearly | perhaps maybe > perhaps maybe possibly | thus therefore > thus therefore hence |
now > currently | is are > is are | was were > was were | has have > has have had | had > has have |
do does > do does
"""
_SUBSTITUTES = {
    old: set(new.split()) for olds, new in (entry.split(">") for entry in _TABLE.split("|")) for old in olds.split()
}
_FIXED = """
i me my mine you your yours he him his she her hers it its we us our ours they them their theirs myself yourself
himself herself itself ourselves themselves am be been being having did or as from since when yet so too before
against between up down out off than then there here where what whose why how all any both above below few less least
more most much other another same such own again ago already still even ever once despite except unless per like near
behind beyond along outside either s minute minutes hour hours day days week weeks month months year years decade
decades century morning afternoon evening night today tomorrow yesterday last next inch inches foot feet yard yards
mile miles metre metres meter meters kilometres kilometers pound pounds dollar dollars euro euros cent cents north
south east west northern southern eastern western northwestern northeastern southwestern southeastern left right man
men woman women boy boys girl girls mother father son daughter brother sister husband wife true false monthly weekly
daily annual early earlier late later always often sometimes rarely good better best bad worse worst well far further
"""
# These words have only the substitutes in _TABLE. They are function words, and units, times, directions, kinship
# terms and antonyms, whose embeddings are similar although their meanings differ.
FIXED = frozenset(_FIXED.split())
CLOSED_CLASS = FIXED.union(_SUBSTITUTES)


@lru_cache(maxsize=65_536)
def _get_forms(word: str) -> list[tuple[str, str, str]]:
    """Return (part of speech, Penn tag, spelling) for each form of each lemma of ``word``."""
    return [
        (part, tag, form)
        for part, lemmas in lemminflect.getAllLemmas(word).items()
        for lemma in lemmas
        for tag, spellings in lemminflect.getAllInflections(lemma, part).items()
        for form in spellings
    ]


def is_english_word(word: str) -> bool:
    """Whether the lower-case ``word`` is closed-class, or a form of a noun, verb, adjective or adverb."""
    if len(word) == 1:
        return word in ("a", "i")
    return word in CLOSED_CLASS or bool(lemminflect.getAllLemmas(word))


def get_inflections(word: str) -> list[str]:
    """Return the other noun, verb and adjective forms of ``word``."""
    forms = {form for part, _, form in _get_forms(word) if part in INFLECTED}
    return sorted(form for form in forms if form.isalpha() and form.casefold() != word.casefold())


def _get_tags(word: str) -> set[str]:
    return {tag for _, tag, form in _get_forms(word) if form == word}


@lru_cache(maxsize=65_536)
def get_grammar_variants(word: str) -> list[str]:
    """Return the lower-case substitutes of a closed-class ``word``, or the inflections of any other."""
    word = word.lower()
    return sorted(_SUBSTITUTES.get(word, ())) if word in CLOSED_CLASS else get_inflections(word)


def may_be_related(old: str, new: str) -> bool:
    """Whether both words are open-class or both closed-class, neither is in ``FIXED``, and neither ends the other."""
    old, new = old.lower(), new.lower()
    if old in FIXED or new in FIXED or old.endswith(new) or new.endswith(old):
        return False
    return (old in CLOSED_CLASS) == (new in CLOSED_CLASS)


def may_be_synonyms(old: str, new: str) -> bool:
    """Whether both words are open-class and share a Penn tag, and neither is derived from the other."""
    old, new = old.lower(), new.lower()
    if old in CLOSED_CLASS or new in CLOSED_CLASS or old in new or new in old or old[:4] == new[:4]:
        return False
    return not _get_tags(old).isdisjoint(_get_tags(new))
