"""Sending calls to a dashboard that may be slow, busy or wrong."""

import asyncio
import threading
import time
from email.utils import formatdate

import httpx
import pytest
from capture_stubs import BODY, KEY, answer_in_turn, parse_lines, read_uploads, replying, wait_until
from prefixscope_capture.dashboard import RetryableError, parse_retry_after
from prefixscope_capture.upload_queue import Backoff

STORED = replying(201)


@pytest.fixture
def post(api):
    with httpx.Client(headers={"x-api-key": KEY}, timeout=60) as client:
        yield lambda **members: client.post(api.messages_url, json={**BODY, **members})


def hold_until(event):
    return lambda exchange: event.wait(60) and STORED(exchange)


def test_calls_reach_a_dashboard_without_a_flush_and_the_thread_then_ends(serve, post, start_capture):
    dashboard = serve(STORED)
    log = start_capture(url=f"{dashboard.url}/base/", token=" team ", tags=["a&b"], service="shop", release="1")
    for _ in range(3):
        post()
    wait_until(lambda: read_uploads(dashboard) == log.read())
    upload = dashboard.received[0]
    assert upload.path == "/base/api/imports?name=capture.jsonl&tag=a%26b&service=shop&release=1"
    assert upload.headers["authorization"] == "Bearer team"
    assert KEY not in str(dashboard.received)
    wait_until(lambda: "prefixscope-upload" not in [thread.name for thread in threading.enumerate()])


def test_while_a_dashboard_hangs_calls_go_on_and_the_queue_stays_bounded(serve, post, start_capture):
    go_on = threading.Event()
    dashboard = serve(hold_until(go_on))
    log = start_capture(file=None, url=dashboard.url, max_queue_mb=1)
    for number in range(11):
        post(system="x" * 300_000, max_tokens=number)
    assert "The upload queue is full (1 MB). So far, 8 calls were dropped" in log.warnings[-1]
    assert log.flush(0.02) == (8, 3)
    go_on.set()
    assert log.flush(60) == (8, 0)
    records = read_uploads(dashboard)
    assert [record["request"]["body"]["max_tokens"] for record in records[:3]] == [0, 1, 2]
    assert [record["prefixscope"]["gap"]["count"] for record in records[3:]] == [1] * 8
    # The two calls that waited went in one batch.
    assert len(dashboard.received) <= 2


def test_a_busy_dashboard_is_asked_again_after_its_retry_after(serve, post, start_capture):
    times = []
    busy = replying(503, {"error": {"message": "Busy"}}, {"retry-after": "1"})
    answer = answer_in_turn(busy, busy, STORED)
    dashboard = serve(lambda exchange: (times.append(time.monotonic()), answer(exchange)))
    log = start_capture(url=dashboard.url)
    post()
    assert log.flush(60) == (0, 0)
    assert min(times[1] - times[0], times[2] - times[1]) >= 1
    assert read_uploads(dashboard) == log.read() * 3
    assert log.warnings == [f"prefixscope_capture: {dashboard.url} answered 503. Busy. The upload will be retried."]


def test_an_answer_that_comes_before_a_large_upload_is_read_counts(serve, post, start_capture):
    dashboard = serve(replying(401, {"error": {"message": "Sign in."}}, {"connection": "close"}), reads_body=False)
    log = start_capture(url=dashboard.url)
    post(system="x" * 16_000_000)
    assert log.flush(60) == (1, 0)
    assert "answered 401. Sign in." in log.warnings[0]


def test_a_refused_call_is_not_retried_and_leaves_a_gap(serve, post, start_capture):
    refusal = replying(403, {"error": {"message": "Refused c4nary-team\n\x1b[2J"}})
    dashboard = serve(answer_in_turn(refusal, STORED))
    log = start_capture(url=dashboard.url, token="c4nary-team")
    post()
    assert log.flush() == (1, 0)
    assert log.warnings == [
        f"prefixscope_capture: {dashboard.url} answered 403. Refused (masked) \ufffd[2J. So far, 1 call was dropped from the log."
    ]
    post()
    assert log.flush() == (1, 0)
    assert ["request" in record for record in read_uploads(dashboard)] == [True, False, True]


def test_the_token_follows_no_redirect_and_no_proxy(serve, post, start_capture, monkeypatch):
    elsewhere = serve(STORED)
    monkeypatch.setenv("http_proxy", elsewhere.url)
    dashboard = serve(replying(307, headers={"location": f"{elsewhere.url}/api/imports"}))
    log = start_capture(url=dashboard.url, token="team")
    post()
    assert log.flush() == (1, 0)
    assert "answered 307. Check the `url` option." in log.warnings[0]
    assert elsewhere.received == []


def test_a_connection_that_breaks_is_retried(serve, post, start_capture):
    dashboard = serve(answer_in_turn(lambda exchange: setattr(exchange, "close_connection", True), STORED))
    log = start_capture(url=dashboard.url)
    post()
    assert log.flush(60) == (0, 0)
    assert log.warnings == [f"prefixscope_capture: No answer from {dashboard.url}. The upload will be retried."]


def test_flush_waits_for_the_calls_before_it_and_not_for_those_that_follow(serve, post, start_capture):
    first, second = threading.Event(), threading.Event()
    dashboard = serve(answer_in_turn(hold_until(first), hold_until(second)))
    log = start_capture(url=dashboard.url)
    post()

    def call_again():
        wait_until(lambda: dashboard.received)
        post()
        first.set()

    threading.Thread(target=call_again).start()
    assert log.flush(50) == (0, 0)
    assert log.flush(0) == (0, 1)
    second.set()


def test_the_event_loop_runs_while_a_400_and_a_flush_wait_for_the_dashboard(api, serve, start_capture):
    go_on = threading.Event()
    dashboard = serve(hold_until(go_on))
    log = start_capture(url=dashboard.url)

    async def talk():
        async with httpx.AsyncClient() as client:
            call = asyncio.create_task(client.post(api.messages_url, json={**BODY, "system": "Reject this."}))
            while not log.read():
                await asyncio.sleep(0)
            # The call has ended, and is held back. A blocking wait would have finished before this line could run.
            for _ in range(20):
                await asyncio.sleep(0)
            assert not call.done()
            assert (await call).status_code == 400
        asyncio.get_running_loop().call_later(0.05, go_on.set)
        assert await log.aflush(30) == (0, 0)

    asyncio.run(talk())
    assert parse_lines(dashboard.received[0].body) == log.read()


def test_the_wait_before_a_retry():
    backoff, delays = None, []
    for _ in range(7):
        backoff = Backoff(RetryableError("Busy."), backoff)
        delays.append(backoff.delay_seconds)
    assert delays == [0.5, 1, 2, 4, 8, 15, 15]
    assert Backoff(RetryableError("Silent.", has_timed_out=True), None).delay_seconds == 15
    assert Backoff(RetryableError("Busy.", 3600), None).retry_after_seconds == 300
    assert [parse_retry_after(header) for header in ["120", "1.5", "soon", "", formatdate(0)]] == [120, 1.5, 0, 0, 0]
    assert parse_retry_after(formatdate(time.time() + 1000, usegmt=True)) == pytest.approx(1000, abs=100)
