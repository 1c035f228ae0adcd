from collections import ChainMap
from itertools import count

import torch

from tests.conftest import load_seq2seq
from tests.synthetic_data import LANGUAGES
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim, DifferentiableVictim
from textattack_nmt.core.victim_wrapper import CachedVictim, VictimWrapper
from textattack_nmt.wrappers.function import FunctionVictim
from textattack_nmt.wrappers.loading import load_victim

# These are computed from other members, so that they follow a wrapper's overrides.
DERIVED_MEMBERS = {
    "translate_texts", "stream_translations", "describe_victim", "compute_length_ratios", "get_skip_reasons",
}  # fmt: skip


def create_counting_victim():
    counter = count()
    return FunctionVictim(lambda sources: [f"{text}{next(counter)}" for text in sources], VictimConfig(**LANGUAGES))


def test_every_member_of_a_victim_is_delegated_or_derived():
    names = {name for base in (BaseVictim, DifferentiableVictim) for name in vars(base) if not name.startswith("_")}
    assert names - vars(VictimWrapper).keys() == DERIVED_MEMBERS


def test_wrapper_reads_the_current_attributes_of_its_delegate_unless_it_overrides_them():
    backend = create_counting_victim()
    wrapper = VictimWrapper(CachedVictim(backend))
    backend.min_batch_size, wrapper.max_source_tokens = 7, 3
    assert (wrapper.min_batch_size, wrapper.max_source_tokens, wrapper.backend) == (7, 3, backend)
    assert backend.max_source_tokens > 3
    assert not hasattr(wrapper, "compute_gradients")


def test_every_kind_of_translation_passes_through_the_hook():
    class UppercaseWrapper(VictimWrapper):
        def forward_sources(self, translate, sources):
            return translate([source.upper() for source in sources])

    victim = UppercaseWrapper(CachedVictim(create_counting_victim()))
    methods = [victim.translate_batch, victim.translate_again, victim.translate_uncached, victim.translate_batch]
    assert [method(["a"])[0].text for method in methods] == ["A0", "A1", "A2", "A0"]


def test_cache_serves_preloaded_translations_and_reports_the_others():
    victim = CachedVictim(create_counting_victim(), ChainMap({}, {"a": Translation("stored")}), {})
    victim.on_translate = (counts := []).append
    assert victim.translate_texts(["a", "b", "b"]) == ["stored", "b0", "b0"]
    assert victim.translate_again(["a"]) == victim.translate_again(["a"]) == [Translation("a1")]
    victim.clear_cache()
    assert victim.translate_texts(["a", "b"]) == ["stored", "b2"]
    assert counts == [1, 1, 1]


def test_changed_weights_invalidate_every_cache(tiny_model):
    backend = load_seq2seq(tiny_model, decoder="transformers")
    victim = CachedVictim(load_victim(backend, VictimConfig()))
    before = victim.translate_texts(["the cat"])
    with torch.no_grad():
        backend.model.get_decoder().layers[0].fc2.weight *= -100
    assert victim.translate_texts(["the cat"]) == backend.translate_texts(["the cat"]) != before
