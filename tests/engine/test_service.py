"""The service client, against a scripted loopback server."""

import json
import logging
import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tomviz.engine import service
from tomviz.engine.service import ServiceError, ask
from tomviz.storage import cache_dir

KEY = "made-up-key-0123456789"
HANG, HANG_UP = (None, "wait"), (None, "close")


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice]}


def failure(status, message="No."):
    return status, {"error": {"message": message}}


class ScriptedHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.authorization = self.headers["Authorization"]
        status, body = self.server.script.pop(0)
        if status is None:
            self.server.finished.wait(None if body == "wait" else 0)
            return
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def scripted_service(monkeypatch):
    """A server that answers each request with the next (status, body) of its `script`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.script, server.requests, server.finished = [], [], threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(service, "_OPENAI_ADDRESS", server.address)
        monkeypatch.setattr(service, "RETRIES", 0)
        monkeypatch.setattr(service, "RATE_LIMIT_WAITS", 0)
        monkeypatch.setattr(service, "_fixed_temperature", set())
        try:
            yield server
        finally:
            server.finished.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with scripted_service(monkeypatch) as server:
        yield server


def cached_files():
    return [path for path in cache_dir().rglob("*") if path.is_file()]


def test_a_local_server_needs_no_key_and_is_asked_for_its_likeliest_reply(server):
    server.script = [completion(" 42\n")]
    assert ask("m", "Number?", int) == 42
    messages = [{"role": "user", "content": "Number?"}]
    assert server.requests == [{"model": "m", "messages": messages, "temperature": 0}]


def test_a_model_that_refuses_a_temperature_is_not_sent_one_again(server):
    server.script = [failure(400, "Unsupported value: 'temperature'"), *map(completion, "12")]
    assert [ask("m", prompt, int) for prompt in "AB"] == [1, 2]
    assert ["temperature" in request for request in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": "content_filter", "message": "Filtered."}},
        [{"error": {"code": 400, "message": "Blocked: PROHIBITED_CONTENT"}}],
    ],
)
def test_a_prompt_that_is_turned_down_does_not_stop_the_others(server, monkeypatch, body):
    monkeypatch.setattr(service, "_CALLS_AT_ONCE", 1)
    server.script = [completion("1"), (400, body), completion("3")]
    assert list(service.ask_each([("m", prompt) for prompt in "ABC"], int)) == [1, None, 3]


def test_a_fault_of_every_prompt_stops_the_run_with_the_services_own_words(server):
    server.script = [(400, [{"error": {"code": 400, "message": "API key not valid."}}])]
    with pytest.raises(ServiceError, match="API key not valid"):
        list(service.ask_each([("m", "A?")], int))


def test_content_may_be_a_list_of_parts(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "41?"}]}
    server.script = [completion([thinking, *({"type": "text", "text": n} for n in "42")])]
    assert ask("m", "Number?", int) == 42


def test_a_rate_limit_is_waited_out_for_its_minute_but_a_spent_quota_is_not(server, monkeypatch):
    waits = []
    monkeypatch.setattr(service, "RATE_LIMIT_WAITS", 5)
    monkeypatch.setattr(service, "sleep", waits.append)
    spent = 429, {"error": {"code": "insufficient_quota", "message": "No."}}
    server.script = [failure(429), failure(429), completion("1"), spent]
    assert ask("m", "A?", int) == 1
    with pytest.raises(ServiceError, match="quota"):
        ask("m", "B?", int)
    assert waits == [61, 61]


def test_a_key_alone_selects_the_default_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    server.script = [completion("42")]
    assert ask("m", "Number?", int) == 42
    assert server.authorization == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("OPENAI_BASE_URL", " ", "No service is set up"),
        ("OPENAI_BASE_URL", "no-scheme/v1", "must be an address like"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:port/v1", "must be an address like"),
        ("TOMVIZ_SERVICE_SECONDS", "long", "a day's seconds"),
        ("OPENAI_API_KEY", f"“{KEY}”", "Copy it again"),
    ],
)
def test_bad_settings_fail_before_any_request(server, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ServiceError, match=message):
        ask("m", "Number?", int)
    assert server.requests == []


def test_thinking_is_not_part_of_the_reply(server):
    server.script = [completion("<think>41? No.</think>\n42")]
    assert ask("m", "Number?", int) == 42


def test_replies_are_cached_by_address_model_and_prompt(server, monkeypatch):
    server.script = [completion(str(n)) for n in range(4)]
    questions = [("m", "A?"), ("n", "A?"), ("m", "B?")] * 2
    assert [ask(model, prompt, int) for model, prompt in questions] == [0, 1, 2, 0, 1, 2]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.address}beta")
    assert ask("m", "A?", int) == 3


@pytest.mark.parametrize("entry", ["", "[]", '{"format": 2, "reply": "7"}'])
def test_an_unreadable_cache_entry_is_asked_again(server, entry):
    server.script = [completion("1"), completion("2")]
    ask("m", "A?", int)
    [path] = cached_files()
    path.write_text(entry)
    assert ask("m", "A?", int) == 2


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (completion(None), "is empty"),
        (completion(" \n"), "is empty"),
        (completion(None, refusal="I won't."), "is a refusal"),
        (completion("4", "content_filter"), "is a refusal"),
        (completion("4", "length"), "cut off"),
        (completion("many"), "off-format"),
        ((200, "<html>Welcome</html>"), "didn't send a chat completion"),
        ((200, {"choices": []}), "didn't send a chat completion"),
        (failure(400, "Prompt too long"), r"status 400 \(Prompt too long\)"),
        (failure(401), "Check OPENAI_API_KEY"),
        (failure(404, "The model `m` does not exist."), r"has no model 'm' \(The model `m` does"),
        ((404, {"error": "model 'm' not found"}), r"has no model 'm' \(model 'm' not found"),
        ((404, {"error": {"code": "model_not_found", "message": "No."}}), "has no model 'm'"),
        ((404, {"detail": "Not Found"}), r"status 404 \(Not Found\)\. Check OPENAI_BASE_URL"),
        ((404, "404 page not found"), r"status 404 \(404 page not found\)"),
        (failure(404, "This is not a chat model."), r"status 404 \(This is not a chat model"),
        (failure(403, "Not in your region"), "Not in your region"),
        (failure(429, "Slow\x1b down"), r"\(Slow down\)"),
        ((200, {"error": {"message": "Overloaded"}}), r"\(Overloaded\)"),
        (completion("4", "abort"), r"cut off \(abort\)"),
        (completion("<think>It is 4"), "cut off while it reasoned"),
        (failure(429), "rate limit"),
        ((502, "<html>Bad gateway</html>"), "status 502"),
        (HANG_UP, "can't be reached"),
    ],
)
def test_a_failure_is_named_is_not_cached_and_loses_nothing(server, response, message):
    server.script = [completion("1"), response, completion("2")]
    ask("m", "A?", int)
    with pytest.raises(ServiceError, match=message):
        ask("m", "B?", int)
    assert [ask("m", "A?", int), ask("m", "B?", int)] == [1, 2]


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setenv("TOMVIZ_SERVICE_SECONDS", "0.2")
    server.script = [HANG]
    with pytest.raises(ServiceError, match=r"didn't answer within 0\.2 seconds"):
        ask("m", "A?", int)


def test_a_passing_rate_limit_is_retried(server, monkeypatch):
    monkeypatch.setattr(service, "RETRIES", 2)
    server.script = [failure(429), failure(429), completion("1")]
    assert ask("m", "A?", int) == 1


@pytest.mark.parametrize(
    "response",
    [
        *(failure(status, f"Bad key '{KEY}'.") for status in (400, 401, 404, 429)),
        failure(401, f"Bad key {KEY[:14]}***{KEY[-4:]}"),
        (500, KEY),
        (200, KEY),
        completion(KEY),
        completion(None, refusal=KEY),
    ],
)
def test_an_echoed_key_reaches_no_message_log_or_file(server, monkeypatch, caplog, response):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    server.script = [response]
    with pytest.raises(ServiceError) as caught:
        ask("m", "A?", str)
    assert KEY[:14] not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert cached_files() == []
