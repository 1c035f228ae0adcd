import pickle
from itertools import chain

import pytest
from torch.utils.data import DataLoader

from textattack_nmt.augmentation import TranslationAugmenter

from textattack.constraints.pre_transformation import MinWordLength
from textattack.transformations import WordSwapRandomCharacterDeletion

pytestmark = pytest.mark.textattack
SOURCE = "The evening train to the northern coast leaves from the second platform, and it is usually very crowded."


def draw_variants(augmenter):
    return [
        *augmenter.augment(SOURCE),
        *augmenter.augment(SOURCE),
        *chain(*augmenter.augment_many([SOURCE] * 2)),
    ]


@pytest.mark.parametrize("options", [{}, {"recipe": "typos"}, {"src_lang": "de", "transformations_per_example": 2}])
def test_every_call_draws_new_noise_that_the_seed_repeats(options):
    options = options | {"pct_words_to_swap": 0.4}
    variants = draw_variants(TranslationAugmenter(**options))
    assert len({SOURCE, *variants}) == 1 + 4 * options.get("transformations_per_example", 1)
    assert draw_variants(TranslationAugmenter(**options)) == variants
    assert draw_variants(pickle.loads(pickle.dumps(TranslationAugmenter(**options)))) == variants
    assert draw_variants(TranslationAugmenter(seed=5, **options)) != variants


@pytest.mark.parametrize("is_persistent", [False, True])
def test_dataloader_workers_and_epochs_draw_distinct_reproducible_noise(is_persistent):
    def load_epochs():
        options = {"num_workers": 2, "multiprocessing_context": "fork", "persistent_workers": is_persistent}
        augmenter = TranslationAugmenter(pct_words_to_swap=0.3)
        loader = DataLoader([SOURCE] * 4, collate_fn=augmenter.augment_many, **options)
        return [text for _ in range(2) for [[text]] in loader]

    variants = load_epochs()
    assert len(set(variants)) == 8
    assert load_epochs() == variants


@pytest.mark.parametrize("options", [{"recipe": "typos"}, {"transformation": WordSwapRandomCharacterDeletion()}, {}])
def test_stock_constraints_apply(options):
    augmenter = TranslationAugmenter(constraints=[MinWordLength(7)], high_yield=True, fast_augment=True, **options)
    augmenter.pct_words_to_swap, augmenter.transformations_per_example = 0.5, 5
    variants = augmenter.augment(SOURCE)
    # natural draws its edits first, so the constraint can reject all those of one variant.
    assert len(set(variants)) == 5 and (not options or SOURCE not in variants)
    assert all(" train to the " in text and " coast leaves from the second " in text for text in variants)
