"""The attack of `run --recipe attention` from TextAttack's nearest stock components. ``speed.py`` times it.

python benchmarks/stock_textattack.py MODEL SOURCE REFERENCE
"""

import sys
import time

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from textattack_nmt.bridge.dataset import TranslationDataset

import textattack
from textattack import transformations as stock
from textattack.constraints.pre_transformation import MaxModificationRate, RepeatModification
from textattack.goal_functions import MinimizeBleu
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.search_methods import GreedyWordSwapWIR

PREFIX = "translate English to German: "


class PrefixedWrapper(HuggingFaceModelWrapper):
    def __call__(self, texts: list[str]) -> list[str]:
        return super().__call__([PREFIX + text for text in texts])


def main(model: str, source: str, reference: str) -> None:
    wrapper = PrefixedWrapper(AutoModelForSeq2SeqLM.from_pretrained(model), AutoTokenizer.from_pretrained(model), 256)
    swap = stock.WordSwapMaskedLM(masked_language_model="FacebookAI/roberta-base", max_candidates=10)
    # Its BLEU is unsmoothed, so without these two settings the goal skips or stops at once on many sentences.
    goal = MinimizeBleu(wrapper, maximizable=True, allow_skip=False)
    attack = textattack.Attack(
        goal, [RepeatModification(), MaxModificationRate(0.15)], swap, GreedyWordSwapWIR("random")
    )
    dataset = TranslationDataset(source=source, reference=reference)
    arguments = textattack.AttackArgs(num_examples=-1, query_budget=3, disable_stdout=True, silent=True)
    start_time = time.perf_counter()
    textattack.Attacker(attack, dataset, arguments).attack_dataset()
    print((time.perf_counter() - start_time) / len(dataset))


if __name__ == "__main__":
    main(*sys.argv[1:])
