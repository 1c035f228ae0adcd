from textattack_nmt import guard_translator
from textattack_nmt.core.config.guard import GUARD_STEPS, REPAIR_STEPS


def create_guard(translate, *steps, src_lang="en", tgt_lang="de", **options):
    """Guard the function ``translate`` of one text with only ``steps``. ``queries`` lists what it received."""
    queries = []

    def translate_batch(texts):
        queries.extend(texts)
        return list(map(translate, texts))

    enabled = {*steps, *(REPAIR_STEPS if "repair" in steps else ())}
    omitted = [f"no-{step}" for step in GUARD_STEPS if step not in enabled]
    options = {"guard_detectors": "none", **options}
    guarded = guard_translator(translate_batch, src_lang=src_lang, tgt_lang=tgt_lang, guard=omitted, **options)
    guarded.queries = queries
    return guarded
