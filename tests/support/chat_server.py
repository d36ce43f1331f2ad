"""A loopback server that imitates a chat completions endpoint."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def posts(self):
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def response_format(self):
        return self.body.get("response_format", {}).get("type")

    @property
    def answer(self):
        return json.dumps({key: "favor" if "支持" in text else "against" for key, text in self.posts.items()})


def make_reply(content, finish_reason="stop", prompt_tokens=100, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens}}, {}


def make_error(status, message, code=None, headers=None):
    return status, {"error": {"message": message, "code": code}}, headers or {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        status, reply, headers = self.server.respond(request) or make_reply(request.answer)
        content = (reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(content)} | headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def start_server():
    """Yield a server whose `respond(request)` returns a response, or None for the correct answer."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.respond = [], lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
