"""Replies of an LLM judge, and a judge whose errors are scripted."""

import json

from textattack_nmt.detectors.judges.calibration import load_calibration_set

PLANTED_ERRORS = {request.translation for request, has_error in load_calibration_set().items() if has_error}


def create_error(source_span="", translation_span="", **fields):
    explanation = f"“{translation_span}” does not mean “{source_span}”."
    spans = {"source_span": source_span, "translation_span": translation_span, "explanation": explanation}
    return spans | {"category": "mistranslation", "severity": "major", "confidence": 95} | fields


def format_reply(*errors, quality=None):
    return json.dumps({"errors": errors, "quality": quality or (20 if errors else 95)}, ensure_ascii=False)


def is_calibration(request):
    return any(json.loads(request.prompt)["translation"] == item.translation for item in load_calibration_set())


def create_responder(wrong_words=(), respond=None):
    """Return an ``EndpointServer`` function that passes the calibration, and reports each of ``wrong_words``.

    ``respond`` replaces the replies to the requests that follow the calibration.
    """

    def respond_as_judge(request):
        texts = json.loads(request.prompt)
        translation, baseline = texts["translation"], texts.get("baseline_translation")
        if translation in PLANTED_ERRORS:
            return format_reply(create_error("", translation))
        if respond and not is_calibration(request):
            return respond(request)
        errors = [create_error("", word) for word in wrong_words if word in translation.split()]
        if baseline is not None:
            errors = [error | {"is_in_baseline": error["translation_span"] in baseline.split()} for error in errors]
        return format_reply(*errors)

    return respond_as_judge
