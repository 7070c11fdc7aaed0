"""The mock executor, and what several test files share."""

import json
import os
import re
import subprocess
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from flowcanvas import Client

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "python" / "examples"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = {"problem": "What is 6 * 7?", "ground_truth": "42", "problem_type": "math"}
# A workflow that passes the gate, with its prompt turns.
ACTIONS = [
    *("add Custom", "default"),
    *("if Verify Revise", "default", "default"),
    *("add Format", "default"),
    "finish",
]


class MockOpenAI(ThreadingHTTPServer):
    """An OpenAI server whose `answer` is 42.

    It refuses a prompt if `fails` says so, and holds its replies while `flowing` is clear.
    """

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1", "OPENAI_API_KEY": "unused"}
        self.prompts, self.fails, self.flowing = [], lambda prompt: False, threading.Event()
        self.answer = lambda messages: "Answer: 42"
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def flags(self, cache):
        return ["--executor", "openai:mock", "--cache-dir", str(cache)]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # servers are killed mid-request
            super().handle_error(request, client_address)

    def __exit__(self, *exception):
        self.flowing.set()
        self.shutdown()
        super().__exit__(*exception)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n".join(message["content"] for message in request["messages"])
        self.server.prompts.append(prompt)
        self.server.flowing.wait()
        message = {"role": "assistant", "content": self.server.answer(request["messages"])}
        status, reply = 200, {"id": "0", "object": "chat.completion", "created": 0, "model": request["model"]}
        reply["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        reply["usage"] = {"prompt_tokens": 50, "completion_tokens": 3, "total_tokens": 53}
        if self.server.fails(prompt):
            status, reply = 400, {"error": {"message": "the mock is down"}}
        kind, body = "application/json", json.dumps(reply).encode()
        if status == 200 and request.get("stream"):
            reply["object"], reply["choices"][0]["delta"] = "chat.completion.chunk", reply["choices"][0].pop("message")
            kind, body = "text/event-stream", f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n".encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def run(*command, env=None, **options):
    """Run a command that must succeed, and return its output."""
    command, env = list(map(str, command)), os.environ | (env or {})
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def example(name, *args, **options):
    return run(sys.executable, EXAMPLES / name, *args, **options)


def write_tasks(path, *problems):
    """Write a file of tasks whose ids are their problems, and whose answers are 42."""
    path.write_text("".join(json.dumps(TASK | {"id": text, "problem": text}) + "\n" for text in problems))
    return str(path)


async def scripted(episode):
    return ACTIONS[len(episode.actions)]


def finished_at(url):
    """How many episodes a server has finished, by its own count."""
    client = Client(url)
    request = urllib.request.Request(client.url + "/metrics", headers=client.headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as metrics:
        return int(re.search(r'episodes_total\{stop="finished"\} (\d+)', metrics.read().decode())[1])
