"""Real clients in OpenAI's chat shape, and the clients whose calls are not logged."""

import asyncio
import http.client
import json
import urllib.request

import pytest
from capture_stubs import BODY, KEY, MODEL, SSE_TYPE, read_uploads, replying

MESSAGES = [{"role": "user", "content": "Hi."}]
THINKING = [{"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmF0dXJl"}]
REPLY = {"role": "assistant", "content": "Hello.", "thinking_blocks": THINKING}
HEAD = {"id": "chatcmpl-1", "created": 1, "model": "smart"}
COMPLETION = {**HEAD, "object": "chat.completion", "choices": [{"index": 0, "finish_reason": "stop", "message": REPLY}]}
CHOICES = [{"index": 0, "delta": REPLY}, {"index": 0, "delta": {}, "finish_reason": "stop"}]
CHUNKS = [
    *(f"data: {json.dumps({**HEAD, 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n".encode() for choice in CHOICES),
    b"data: [DONE]\n\n",
]


def answer_as_gateway(exchange):
    if b"Reject this" in exchange.body:
        exchange.reply(400, {"error": {"message": f"Who is {KEY}?"}})
    elif json.loads(exchange.body).get("stream"):
        exchange.start_stream(SSE_TYPE, [*CHUNKS, b""])
    else:
        exchange.reply(200, COMPLETION)


def list_gaps(log):
    return [line["prefixscope"]["gap"] for line in log.read() if "request" not in line]


def test_openais_sdk_plain_streamed_aborted_and_refused(serve, start_capture):
    openai = pytest.importorskip("openai")
    dashboard = serve(replying(201))
    log = start_capture(url=dashboard.url)
    create = openai.OpenAI(base_url=f"{serve(answer_as_gateway).url}/v1", api_key=KEY).chat.completions.create
    assert create(model="smart", messages=MESSAGES).choices[0].message.content == "Hello."
    assert len(list(create(model="smart", messages=MESSAGES, stream=True))) == 2
    with create(model="smart", messages=MESSAGES, stream=True) as stream:
        next(stream)
    with pytest.raises(openai.BadRequestError):
        create(model="smart", messages=[{"role": "user", "content": "Reject this"}])

    assert [line["response"]["body"] for line in log.read()] == [
        COMPLETION,
        b"".join(CHUNKS).decode(),
        CHUNKS[0].decode(),
        {"error": {"message": "Who is (masked)?"}},
    ]
    assert (log.flush(), log.warnings, read_uploads(dashboard)) == ((0, 0), [], log.read())


@pytest.mark.parametrize("provider", ["openai", "litellm_proxy", "openrouter"])
def test_litellm_before_a_gateway_counts_each_call_once(serve, log, provider):
    litellm = pytest.importorskip("litellm")
    gateway = serve(answer_as_gateway)
    options = {"model": f"{provider}/smart", "messages": MESSAGES, "api_base": gateway.url, "api_key": KEY}
    litellm.completion(**options)
    asyncio.run(litellm.acompletion(**options))
    assert [line["response"]["body"] for line in log.read()] == [COMPLETION, COMPLETION]
    assert (len(gateway.received), log.warnings, log.count_other_vendor_calls()) == (2, [], 0)


def test_a_stream_of_litellm_is_logged_though_it_never_reads_done(serve, log):
    litellm = pytest.importorskip("litellm")
    # Its counter can download a vocabulary, and runs in a thread that outlives the test.
    litellm.disable_token_counter = True
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunks = [*CHUNKS[:2], f"data: {json.dumps({**HEAD, 'choices': [CHOICES[1]], 'usage': usage})}\n\n".encode()]

    def answer(exchange):
        exchange.start_stream(SSE_TYPE, chunks)
        exchange.wait_for_hang_up()

    options = {"model": "openrouter/smart", "messages": MESSAGES, "api_base": serve(answer).url, "api_key": KEY, "timeout": 20}
    stream = litellm.completion(**options, stream=True)
    assert "Hello." in [chunk.choices[0].delta.content for chunk in stream]
    assert [line["response"]["body"] for line in log.read()] == [b"".join(chunks).decode()]


def post_with_requests(url, body, headers):
    return pytest.importorskip("requests").post(url, json=body, headers=headers).status_code


def post_with_urllib(url, body, headers):
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return response.status


def post_with_http_client(url, body, headers):
    host, _, path = url.removeprefix("http://").partition("/")
    connection = http.client.HTTPConnection(host)
    connection.request("POST", f"/{path}", json.dumps(body), headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def post_with_aiohttp(url, body, headers):
    aiohttp = pytest.importorskip("aiohttp")

    async def post():
        async with aiohttp.ClientSession(headers=headers) as session, session.post(url, json=body) as response:
            return response.status

    return asyncio.run(post())


@pytest.mark.parametrize(
    ("post", "name"),
    [
        (post_with_requests, "requests"),
        (post_with_urllib, "urllib"),
        (post_with_http_client, "http.client"),
        (post_with_aiohttp, "aiohttp"),
    ],
)
def test_a_client_that_is_not_logged_leaves_gaps_and_one_warning(serve, log, post, name):
    api = serve(replying(200))
    assert post(api.messages_url, {"to": "kim", "text": "Hi."}, {}) == 200
    post(f"{api.url}/v1/chat/completions", {**BODY, "model": "gpt-5"}, {})
    assert (log.read(), log.warnings, log.count_other_vendor_calls()) == ([], [], 1)

    post(api.messages_url, {**BODY, "model": "smart"}, {"Anthropic-Version": "2023-06-01"})
    post(f"{api.url}/v1/chat/completions", BODY, {})
    post(f"{api.url}/model/us.anthropic.{MODEL}/converse", {"messages": []}, {})
    assert len(list_gaps(log)) == len(log.read()) == 3
    assert [name in warning for warning in log.warnings] == [True]
    assert json.loads(api.received[3].body) == BODY


def test_a_session_that_raises_costs_another_vendors_call_no_gap(httpx, serve, start_capture):
    log = start_capture(session=lambda: 1 / 0)
    url = f"{serve(replying(200)).url}/v1/chat/completions"
    httpx.post(url, json={**BODY, "model": "gpt-5"})
    assert (log.read(), log.warnings) == ([], [])
    httpx.post(url, json=BODY)
    assert len(list_gaps(log)) == 1
