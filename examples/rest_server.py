"""Serves a line-by-line translation command on this computer, with LibreTranslate's API.

python examples/rest_server.py "apertium -u eng-spa" --port 5000
nmt-attack audit --http examples/libretranslate.toml --src-lang en --tgt-lang es --sample --out out/rest
"""

import argparse
import json
import shlex
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def translate_texts(command: str, texts: list[str]) -> list[str]:
    # Blank lines keep Apertium from joining a line without final punctuation to the next one.
    text_lines = [text.split("\n") for text in texts]
    stdin = "".join(f"{line}\n\n" for lines in text_lines for line in lines)
    stdout = subprocess.run(shlex.split(command), input=stdin.encode(), stdout=subprocess.PIPE, check=True).stdout
    output_lines = iter(stdout.decode().split("\n")[::2])
    return ["\n".join([next(output_lines) for _ in lines]) for lines in text_lines]


def create_server(command: str, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps({"translatedText": translate_texts(command, request["q"])}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_request(self, *_: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a translation command with LibreTranslate's API.")
    parser.add_argument("command")
    parser.add_argument("--port", type=int, default=5000)
    arguments = parser.parse_args()
    create_server(arguments.command, arguments.port).serve_forever()
