"""A JSON translation API on the loopback interface, with injectable faults."""

from tests.wrappers.endpoint_server import EndpointServer, Response


class RestServer(EndpointServer):
    """A context manager with LibreTranslate's API. ``translate(texts, source, target)`` returns the translations.

    Assign ``respond``, from a ``Request`` to a ``Response``, for a fault or another API.
    """

    def __init__(self, translate=lambda texts, source, target: [text.upper() for text in texts]):
        def respond(request):
            return Response({"translatedText": translate(*(request.body[key] for key in ("q", "source", "target")))})

        super().__init__(respond)
        self.url = self.url.removesuffix("/v1")

    def create_response(self, request):
        return self.respond(request)

    def write_service_file(self, path, batch_size=16):
        """Write the file for ``--http``, and return ``path``."""
        path.write_text(
            f'url = "{self.url}/translate"\nreply = "translatedText"\nbatch_size = {batch_size}\n'
            'body = { q = ["{source}"], source = "{src_lang}", target = "{tgt_lang}" }\n'
        )
        return path
