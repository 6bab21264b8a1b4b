"""The options of `capture`, the handle, and the log file."""

import asyncio
import contextvars
import fcntl
import json
import os
import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from capture_stubs import BODY, MESSAGE, parse_lines
from prefixscope_capture import capture
from prefixscope_capture.json_text import locate_members


@pytest.fixture
def post(api):
    with httpx.Client(timeout=60) as client:
        yield lambda **members: client.post(api.messages_url, json={**BODY, **members}).json()


def test_labels_are_in_each_line(post, start_capture):
    log = start_capture(tags=["ci", " ci", "", "x" * 51], service=" checkout ", release="1.2.0", session=uuid.UUID(int=1))
    post()
    [record] = log.read()
    assert record["prefixscope"] == {"version": 1, "tags": ["ci"], "service": "checkout", "release": "1.2.0"}
    assert record["session"] == str(uuid.UUID(int=1))
    assert log.warnings == [
        "prefixscope_capture: A tag was ignored. A tag cannot be empty.",
        "prefixscope_capture: A tag was ignored. A tag can have at most 50 characters.",
    ]


def test_a_string_is_one_tag(post, start_capture):
    log = start_capture(tags="checkout")
    post()
    assert log.read()[0]["prefixscope"]["tags"] == ["checkout"]


def test_each_task_has_its_own_session(api, start_capture):
    chat = contextvars.ContextVar("chat", default=None)
    log = start_capture(session=chat.get)

    async def talk(client, name):
        chat.set(name)
        await client.post(api.messages_url, json={**BODY, "system": name})

    async def talk_at_once():
        async with httpx.AsyncClient() as client:
            await asyncio.gather(*(talk(client, name) for name in ["a", "b", None]))

    asyncio.run(talk_at_once())
    assert {record["request"]["body"]["system"]: record.get("session") for record in log.read()} == {
        "a": "a",
        "b": "b",
        None: None,
    }


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"file": "/"}, "Cannot write to / (Is a directory). So far, 1 call was dropped from the log."),
        ({"file": 7}, "`file` must be a path"),
        ({"file": None}, "neither `file` nor `url` is set"),
        ({"session": lambda: 1 / 0}, "The `session` function raised ZeroDivisionError"),
        ({"release": "a\nb"}, "`release` was ignored"),
        ({"max_queue_mb": "1"}, "`max_queue_mb` was ignored"),
        ({"url": "dashboard"}, "`url` must be an http or https address"),
        ({"url": "http://kim:secret@127.0.0.1"}, "without a password"),
        ({"url": "http://127.0.0.1:port"}, "`url` must be an http or https address"),
        ({"url": "http://127.0.0.1", "token": "a\nb"}, "`token` must be an API token"),
    ],
)
def test_a_wrong_option_fails_no_call_and_gives_a_warning(post, start_capture, options, warning):
    log = start_capture(**options)
    assert post() == MESSAGE
    log.flush()
    assert [warning in text for text in log.warnings] == [True]


def test_warnings_go_to_a_logger_and_thin_out(post, start_capture, caplog):
    start_capture(file="/", on_warning=None)
    for _ in range(9):
        post()
    warnings = [record.message for record in caplog.records if record.name == "prefixscope_capture"]
    assert [warning.split("So far, ")[1].split()[0] for warning in warnings] == ["1", "2", "4", "8"]


def test_a_listener_that_raises_fails_no_call(post, start_capture):
    log = start_capture(file="/", on_warning=lambda _: 1 / 0)
    assert post() == MESSAGE
    assert log.flush() == (1, 0)


def test_a_block_logs_its_own_calls_alone(post, tmp_path):
    async def talk():
        async with capture(file=tmp_path / "log.jsonl"):
            post(system="async")

    with capture(file=tmp_path / "log.jsonl"):
        post(system="sync")
    post(system="between")
    asyncio.run(talk())
    post(system="after")
    assert [record["request"]["body"]["system"] for record in parse_lines((tmp_path / "log.jsonl").read_bytes())] == [
        "sync",
        "async",
    ]


def test_a_second_capture_takes_over_a_file_until_it_stops(post, start_capture, tmp_path):
    first = start_capture(session="first")
    other = start_capture(session="other", file=tmp_path / "other.jsonl")
    (tmp_path / "link").symlink_to(first.file)
    with start_capture(session="second", file=tmp_path / "link"):
        post()
    post()
    assert [record["session"] for record in first.read()] == ["second", "first"]
    assert [record["session"] for record in other.read()] == ["other", "other"]


def test_the_file_is_private_and_stays_put_and_can_be_rotated(post, start_capture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start_capture(file="here.jsonl")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    post()
    (tmp_path / "here.jsonl").rename(tmp_path / "here.jsonl.1")
    post()
    for file in [tmp_path / "here.jsonl", tmp_path / "here.jsonl.1"]:
        assert (len(parse_lines(file.read_bytes())), file.stat().st_mode & 0o777) == (1, 0o600)


def test_a_line_that_another_process_left_cut_off_does_not_take_the_next_with_it(post, log):
    post()
    with log.file.open("ab") as file:
        file.write(b'{"request":{"bo')
    post()
    _, cut, last = log.file.read_bytes().splitlines()
    assert (cut, json.loads(last)["request"]["body"]) == (b'{"request":{"bo', BODY)


def test_a_file_that_could_not_be_written_says_so_once_it_can(post, start_capture, tmp_path):
    log = start_capture(file=tmp_path / "later/log.jsonl")
    for _ in range(103):
        post(messages=[{"role": "assistant", "content": [{"type": "thinking", "signature": "signature-1"}]}])
    (tmp_path / "later").mkdir()
    post()
    *gap_lines, record = log.read()
    gaps = [(line["prefixscope"]["gap"]["count"], line["prefixscope"]["gap"]["clues"]) for line in gap_lines]
    assert gaps == [(1, ["signature-1"])] * 100 + [(3, [])]
    assert record["request"]["body"] == BODY


def test_a_pipe_that_nobody_reads_costs_lines_and_no_call(post, start_capture, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    log = start_capture(file=tmp_path / "pipe")
    assert [post(system="x" * 2_000_000) for _ in range(2)] == [MESSAGE] * 2
    assert log.flush() == (2, 0)


def test_a_lock_that_is_never_released_costs_no_line(post, log):
    with log.file.open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        post()
        post()
    assert len(log.read()) == 2


def test_threads_write_whole_lines(post, log):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: post(system="x" * 300_000, max_tokens=number), range(64)))
    assert sorted(record["request"]["body"]["max_tokens"] for record in log.read()) == list(range(64))


def test_a_body_is_split_as_a_parser_would_split_it():
    chance = random.Random(1)
    words = ["messages", "role", "api_key", "user", "]}", '],"', "],", '"', "\\", "é", "世", '":[', "}", "a\nb", ":"]

    def make_value(depth):
        kind = chance.randrange(5 if depth else 2)
        if kind < 2:
            return chance.choice([True, 1.5, None, *words, "".join(chance.sample(words, 3))])
        return make_object(depth - 1) if kind == 2 else make_list(depth - 1)

    def make_list(depth):
        return [make_value(depth) for _ in range(chance.randrange(4))]

    def make_object(depth):
        return {chance.choice(words[:4] * 4 + words): make_value(depth) for _ in range(chance.randrange(4))}

    for _ in range(5000):
        members = list({**make_object(3), **make_object(1), "messages": make_list(4)}.items())
        chance.shuffle(members)
        layout = chance.choice([{}, {"separators": (",", ":")}, {"separators": (" , ", " : ")}, {"indent": 1}])
        body = json.dumps(dict(members), ensure_ascii=chance.random() < 0.5, **layout).encode()
        assert [(key, json.loads(body[place])) for key, place in locate_members(body).items()] == members
