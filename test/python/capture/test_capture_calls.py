"""A call is what it is without the capture, and is logged however it ends."""

import asyncio
import gzip
import json
import threading
import zlib
from contextlib import suppress

import anthropic
import brotli
import pytest
from capture_stubs import (
    BODY,
    ERROR,
    KEY,
    MESSAGE,
    SSE,
    SSE_TYPE,
    answer_as_api,
    answer_in_turn,
    hang_after,
    read_reply,
    replying,
    wait_until,
)

STREAMED = {**BODY, "stream": True}


def read_replies(log):
    return [read_reply(record) for record in log.read()]


def test_a_call_and_its_reply_are_unchanged(httpx, serve, start_capture):
    api = serve(replying(429, '{\n"error": {"message": "é"}}'.encode(), {"set-cookie": "a=1"}))

    def observe():
        response = httpx.post(api.messages_url, content=json.dumps(BODY, indent=2))
        assert response.elapsed.total_seconds() > 0
        return response.status_code, response.headers, response.content, response.num_bytes_downloaded, api.received[-1]

    bare = observe()
    log = start_capture()
    assert observe() == bare
    assert [(record["request"]["body"], read_reply(record)) for record in log.read()] == [(BODY, {"error": {"message": "é"}})]


def test_each_chunk_arrives_before_the_next_is_sent_and_the_last_is_logged_first(httpx, serve, log):
    go_on = threading.Event()

    def answer(exchange):
        exchange.start_stream(SSE_TYPE, SSE[:1])
        go_on.wait(30)
        exchange.send_chunks([b"".join(SSE[1:])])
        exchange.wait_for_hang_up()

    with httpx.stream("POST", serve(answer).messages_url, json=STREAMED) as response:
        chunks = response.iter_bytes()
        assert next(chunks) == SSE[0]
        assert log.flush() == (0, 1)
        go_on.set()
        assert next(chunks) == b"".join(SSE[1:])
        assert read_replies(log) == [b"".join(SSE)]
    assert len(log.read()) == 1
    assert log.warnings == ["prefixscope_capture: After `flush`, 1 call is still open or not uploaded yet."]


def test_closing_a_stream_stops_the_call_and_logs_what_came(serve, log):
    api = serve(hang_after(1))
    with anthropic.Anthropic(base_url=api.url, api_key=KEY).messages.stream(**BODY) as stream:
        next(stream)
    assert api.hung_up.wait(30)
    assert read_replies(log) == SSE[:1]


@pytest.mark.parametrize("events", [0, 1])
def test_a_stream_that_is_dropped_is_logged(serve, log, events):
    stream = anthropic.Anthropic(base_url=serve(hang_after(events)).url, api_key=KEY).messages.create(**STREAMED)
    if events:
        next(stream)
    del stream
    assert log.stop() == (0, 0)
    assert read_replies(log) == [b"".join(SSE[:events])]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_an_async_stream_that_is_dropped_is_logged(serve, log):
    api = serve(hang_after(1))

    async def talk():
        async with anthropic.AsyncAnthropic(base_url=api.url, api_key=KEY) as client:
            async for _ in await client.messages.create(**STREAMED):
                break
            # The event loop closes the generator that `break` left.
            await asyncio.sleep(0.01)
            assert await log.astop() == (0, 0)

    asyncio.run(talk())
    assert read_replies(log) == SSE[:1]


@pytest.mark.parametrize("has_reply", [False, True])
def test_cancelling_a_task_stops_the_call_and_logs_what_came(serve, log, has_reply):
    api = serve(hang_after(1) if has_reply else lambda exchange: exchange.wait_for_hang_up())
    events = []

    async def read(client):
        async for event in await client.messages.create(**STREAMED):
            events.append(event)

    async def talk():
        async with anthropic.AsyncAnthropic(base_url=api.url, api_key=KEY) as client:
            task = asyncio.create_task(read(client))
            await asyncio.to_thread(wait_until, lambda: events if has_reply else api.received)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert [record.get("response", {}).get("body") for record in log.read()] == [SSE[0].decode() if has_reply else None]
            assert await asyncio.to_thread(api.hung_up.wait, 30)

    asyncio.run(talk())


def test_a_stream_that_breaks_gives_its_chunks_and_then_its_error(httpx, serve, log):
    def answer(exchange):
        exchange.start_stream(SSE_TYPE, SSE[:1])
        exchange.close_connection = True

    with httpx.stream("POST", serve(answer).messages_url, json=STREAMED) as response:
        chunks = response.iter_bytes()
        assert next(chunks) == SSE[0]
        with pytest.raises(httpx.RemoteProtocolError):
            next(chunks)
        assert read_replies(log) == SSE[:1]


def test_a_failure_of_the_network_is_the_callers_own_error(httpx, log):
    error = httpx.ConnectError("No route.")

    def fail(_):
        raise error

    with pytest.raises(httpx.ConnectError) as raised:
        httpx.Client(transport=httpx.MockTransport(fail)).post("http://127.0.0.1/v1/messages", json=BODY)
    assert raised.value is error
    assert [(record["request"]["body"], "response" in record) for record in log.read()] == [(BODY, False)]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("sends_body", [False, True])
def test_closing_an_unread_400_waits_a_moment_for_its_body(httpx, serve, log, sends_body, is_async):
    def answer(exchange):
        exchange.start_stream("application/json", [json.dumps(ERROR).encode(), b""] if sends_body else [], status=400)
        exchange.wait_for_hang_up()

    url = serve(answer).messages_url

    async def talk():
        async with httpx.AsyncClient(timeout=None) as client, client.stream("POST", url, json=BODY) as response:
            response.raise_for_status()

    with pytest.raises(httpx.HTTPStatusError):
        if is_async:
            asyncio.run(talk())
        else:
            httpx.Client(timeout=None, event_hooks={"response": [httpx.Response.raise_for_status]}).post(url, json=BODY)
    assert read_replies(log) == [ERROR if sends_body else b""]


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("br", brotli.compress)])
def test_compressed_bodies_are_logged_as_text(httpx, serve, log, encoding, compress):
    headers = {"content-encoding": encoding}
    api = serve(replying(200, compress(json.dumps(MESSAGE).encode()), headers))
    assert httpx.post(api.messages_url, content=compress(json.dumps(BODY).encode()), headers=headers).json() == MESSAGE
    assert [(record["request"]["body"], read_reply(record)) for record in log.read()] == [(BODY, MESSAGE)]


def test_a_compressed_stream_is_logged_at_its_last_event(httpx, serve, log):
    def answer(exchange):
        packer = zlib.compressobj(wbits=31)
        chunks = [packer.compress(event) + packer.flush(zlib.Z_SYNC_FLUSH) for event in SSE]
        exchange.start_stream(SSE_TYPE, chunks, headers={"content-encoding": "gzip"})
        exchange.wait_for_hang_up()

    with httpx.stream("POST", serve(answer).messages_url, json=STREAMED) as response:
        lines = response.iter_lines()
        next(line for line in lines if line.startswith('data: {"type": "message_stop'))
        assert read_replies(log) == [b"".join(SSE)]


def test_a_reply_that_cannot_be_decompressed_gives_the_clients_own_error(httpx, serve, log):
    with pytest.raises(httpx.DecodingError):
        httpx.post(serve(replying(200, b"not gzip", {"content-encoding": "gzip"})).messages_url, json=BODY)
    assert read_replies(log) == [b""]


def test_a_redirected_call_is_one_line(httpx, serve, log):
    api = serve(answer_in_turn(replying(307, headers={"location": "/new/v1/messages"}), answer_as_api))
    assert httpx.post(api.messages_url, json=BODY, follow_redirects=True).json() == MESSAGE
    assert [(record["request"]["body"], read_reply(record)) for record in log.read()] == [(BODY, MESSAGE)]
    assert log.flush() == (0, 0)


def test_a_reply_that_a_transport_has_read_is_logged(httpx, log):
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=MESSAGE))
    assert httpx.Client(transport=transport).post("http://127.0.0.1/v1/messages", json=BODY).json() == MESSAGE
    assert read_replies(log) == [MESSAGE]


def test_a_credential_that_an_auth_flow_adds_is_masked(httpx, serve, log):
    api = serve(replying(401, {"error": {"message": f"Who is {KEY}?"}}))
    httpx.post(api.messages_url, json=BODY, auth=("kim", KEY))
    assert read_replies(log) == [{"error": {"message": "Who is (masked)?"}}]


def test_other_traffic_is_not_logged(httpx, serve, log):
    with httpx.Client(base_url=serve(replying(200)).url) as client:
        client.get("/v1/messages")
        for path in ["/v1/files", "/chat/messages", "/v1/chat/completions", "/v1/messages/batches"]:
            client.post(path, json={**BODY, "model": "gpt-5"})
        assert log.read() == []
        client.post("/llm/messages", json=BODY, headers={"Anthropic-Version": "2023-06-01"})
        assert len(log.read()) == 1


def test_a_reply_past_the_limit_reaches_the_caller_whole(httpx, serve, start_capture):
    log = start_capture(max_queue_mb=1)
    assert len(httpx.post(serve(replying(200, b"x" * 3_000_000)).messages_url, json=BODY).content) == 3_000_000
    assert log.flush() == (1, 0)
    assert log.read()[0]["prefixscope"]["gap"]["count"] == 1
    assert "A call is larger than the limit of 1 MB" in log.warnings[0]


@pytest.mark.parametrize(
    ("make_content", "status", "warning"),
    [
        (lambda: iter([json.dumps(BODY).encode()]), 200, "body is a stream"),
        (lambda: b"messages=1", 200, "not a JSON object"),
        (lambda: b'{"messages":[{"content":NaN}]}', 400, "not a JSON object"),
        (lambda: b'{"messages":[{"a":"b\n"}]}', 400, "not a JSON object"),
        (lambda: b'{"a":' + b"[" * 100_000, 400, "failed with RecursionError"),
    ],
)
def test_a_body_that_cannot_be_logged_is_sent_and_leaves_a_gap(httpx, serve, start_capture, make_content, status, warning):
    api = serve(replying(status))
    log = start_capture(session="chat-7")
    assert httpx.post(api.messages_url, content=make_content()).status_code == status
    content = make_content()
    assert api.received[0].body == (content if isinstance(content, bytes) else b"".join(content))
    gap = {"reason": "calls_dropped", "count": 1, "clues": ["session chat-7"], "ongoing": True}
    assert log.read() == [{"prefixscope": {"version": 1, "gap": gap}}]
    assert [warning in text for text in log.warnings] == [True]


def test_flush_waits_for_another_threads_call_but_not_for_ever(httpx, serve, log):
    go_on = threading.Event()
    api = serve(lambda exchange: go_on.wait(30) and answer_as_api(exchange))

    def talk():
        with suppress(httpx.HTTPError):
            httpx.post(api.messages_url, json=BODY, timeout=None)

    threading.Thread(target=talk).start()
    wait_until(lambda: api.received)
    assert log.flush(0.02) == (0, 1)
    threading.Timer(0.05, go_on.set).start()
    assert log.flush(float("inf")) == (0, 0)
    assert read_replies(log) == [MESSAGE]
