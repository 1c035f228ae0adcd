"""Resolving hub names against a local test server."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

# The hub client reads its endpoint and cache directory at import, so it runs in a process of its own.
CLIENT = """
import json, sys
from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime.hub import resolve_directory
for line in sys.stdin:
    name, revision = json.loads(line)
    try:
        result = {path.name: path.read_text() for path in resolve_directory(name, revision=revision).iterdir()}
    except ModelError as error:
        result = str(error)
    print(json.dumps(result), flush=True)
"""


def hash_content(content):
    return hashlib.sha1(str(content).encode()).hexdigest()


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if self.server.is_down:
            self.close_connection = True
            return None
        _, name, *rest = urlsplit(self.path).path.removeprefix("/api/models").strip("/").split("/")
        action, revision, file = [*rest, None, None, None][:3]
        if name not in self.server.repositories:
            return self.respond(401, **{"X-Error-Code": "RepoNotFound"})
        branches = self.server.repositories[name]
        files = (branches | {hash_content(files): files for files in branches.values()}).get(revision or "main")
        if files is None:
            return self.respond(404, **{"X-Error-Code": "RevisionNotFound"})
        if action == "resolve" and name == "gated":
            return self.respond(403, **{"X-Error-Code": "GatedRepo"})
        if action == "resolve":
            return self.respond(
                200, files[file], ETag=hash_content(files[file]), **{"X-Repo-Commit": hash_content(files)}
            )
        tree = [
            {"type": "file", "path": path, "size": len(text), "oid": hash_content(text)} for path, text in files.items()
        ]
        info = {"id": name, "sha": hash_content(files), "siblings": [{"rfilename": path} for path in files]}
        return self.respond(200, json.dumps(tree if action == "tree" else info))

    do_HEAD = do_GET

    def respond(self, status, body="", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """The server. Its ``resolve`` returns the resolved files or the error, and resets its ``paths`` and ``stderr``."""
    directory = tmp_path_factory.mktemp("hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server, (directory / "stderr").open("w") as stderr:
        server.repositories, server.paths, server.is_down = {}, [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(directory),
            # Values that mean "no timeout" overflow the socket timeout unless they are capped.
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
            "HF_HUB_DOWNLOAD_TIMEOUT": "1500000000",
            "NO_PROXY": "127.0.0.1",
        }
        with subprocess.Popen(
            [sys.executable, "-c", CLIENT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env=environment,
        ) as client:

            def resolve(name, revision=None):
                server.paths.clear()
                offset = (directory / "stderr").stat().st_size
                print(json.dumps([name, revision]), file=client.stdin, flush=True)
                result = json.loads(client.stdout.readline())
                server.stderr = (directory / "stderr").read_bytes()[offset:]
                return result

            server.resolve = resolve
            yield server
        server.shutdown()


def test_only_one_weight_format_is_downloaded(hub):
    expected = {"config.json": "{}", "chat_template.jinja": "template", "model.safetensors": "safe"}
    hub.repositories["formats"] = {"main": expected | {"pytorch_model.bin": "pickle", "training_args.bin": "arguments"}}
    assert hub.resolve("team/formats") == expected


def test_a_current_cache_costs_one_silent_request(hub):
    hub.repositories["cached"] = {"main": {"config.json": "{}", "model.safetensors": "first"}}
    assert hub.resolve("team/cached") == hub.resolve("team/cached")
    assert len(hub.paths) == 1
    assert hub.stderr == b""


def test_a_new_commit_replaces_the_cache(hub):
    for files in (
        {"config.json": "{}", "model.safetensors": "first"},
        {"config.json": "{}", "pytorch_model.bin": "second"},
    ):
        hub.repositories["updated"] = {"main": files}
        assert hub.resolve("team/updated") == files


def test_an_unreachable_hub_is_not_retried(hub, monkeypatch):
    files = {"adapter_config.json": "{}", "adapter_model.safetensors": "adapter"}
    hub.repositories["offline"] = {"main": files | {"README.md": "text"}}
    hub.resolve("team/offline")
    monkeypatch.setattr(hub, "is_down", True)
    assert hub.resolve("team/offline") == files
    assert len(hub.paths) == 1
    assert "downloading it failed" in hub.resolve("team/uncached")


def test_revision_selects_a_branch_or_commit(hub):
    old_files = {"config.json": "old"}
    hub.repositories["branches"] = {"main": {"config.json": "new"}, "v1": old_files}
    assert hub.resolve("team/branches", "v1") == old_files
    assert hub.resolve("team/branches", hash_content(old_files)) == old_files
    assert hub.resolve("team/branches") == {"config.json": "new"}
    assert hub.resolve("team/branches", "v2") == "team/branches has no revision 'v2'"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("team/gated", "is gated: accept its terms"),
        ("team/private", "if it is private, set HF_TOKEN"),
        ("./no/such/path", "not a directory or a valid hub name"),
    ],
)
def test_each_failure_has_its_own_message(hub, name, message):
    hub.repositories["gated"] = {"main": {"config.json": "{}"}}
    assert message in hub.resolve(name)
