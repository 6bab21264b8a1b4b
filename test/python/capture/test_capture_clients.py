"""Each real client's calls are logged once, with the bytes that went over the wire."""

import asyncio
import gzip
import io
import json

import anthropic
import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError
from capture_stubs import (
    BEDROCK_MODEL,
    BODY,
    CONVERSE,
    CONVERSE_FRAMES,
    CONVERSE_REPLY,
    ERROR,
    INVOKE_FRAMES,
    KEY,
    MESSAGE,
    MODEL,
    SSE,
    answer_as_api,
    answer_in_turn,
    hang_after,
    read_reply,
    replying,
)

AWS_KEYS = {
    "region_name": "us-east-1",
    "aws_access_key_id": "AKIDEXAMPLE",
    "aws_secret_access_key": KEY,
    "aws_session_token": KEY,
}
INVOKE = {"modelId": BEDROCK_MODEL, "body": json.dumps(BODY)}
REJECTED = {"modelId": BEDROCK_MODEL, "body": json.dumps({**BODY, "system": "Reject this."})}

SDK_CLIENTS = {
    "Anthropic": ({"api_key": KEY}, MODEL, SSE),
    "AnthropicBedrock": (
        {"aws_access_key": "AKIDEXAMPLE", "aws_secret_key": KEY, "aws_region": "us-east-1"},
        BEDROCK_MODEL,
        INVOKE_FRAMES,
    ),
    "AnthropicVertex": ({"access_token": KEY, "region": "us-east5", "project_id": "shop"}, MODEL, SSE),
}


def assert_logged_as_sent(log, api, replies, user_agent):
    records = log.read()
    assert [read_reply(record) for record in records] == replies
    assert [record["request"]["body"] for record in records] == [json.loads(sent.body) for sent in api.received]
    assert [record["request"]["url"] for record in records] == [api.url + sent.path.split("?")[0] for sent in api.received]
    assert all(user_agent in record["request"]["headers"]["user-agent"] for record in records)
    assert KEY not in log.file.read_text()
    assert log.flush() == (0, 0)
    assert log.warnings == []


def create_bedrock(api, attempts=1):
    return boto3.client(
        "bedrock-runtime", endpoint_url=api.url, config=Config(retries={"total_max_attempts": attempts}), **AWS_KEYS
    )


@pytest.mark.parametrize("name", SDK_CLIENTS)
def test_the_sdk_with_a_client_that_was_made_first(api, start_capture, name):
    options, model, chunks = SDK_CLIENTS[name]
    client = getattr(anthropic, name)(base_url=api.url, **options)
    log = start_capture()
    assert client.messages.create(**{**BODY, "model": model}).content[0].text == "Héllo."
    with client.messages.stream(**{**BODY, "model": model}) as stream:
        assert stream.get_final_text() == "Héllo."
    assert_logged_as_sent(log, api, [MESSAGE, b"".join(chunks)], "/Python")


@pytest.mark.parametrize("name", SDK_CLIENTS)
def test_the_async_sdk(api, log, name):
    options, model, chunks = SDK_CLIENTS[name]

    async def talk():
        async with getattr(anthropic, f"Async{name}")(base_url=api.url, **options) as client:
            assert (await client.messages.create(**{**BODY, "model": model})).content[0].text == "Héllo."
            async with client.messages.stream(**{**BODY, "model": model}) as stream:
                assert await stream.get_final_text() == "Héllo."

    asyncio.run(talk())
    assert_logged_as_sent(log, api, [MESSAGE, b"".join(chunks)], "/Python")


def test_each_retry_of_the_sdk_is_one_line(serve, log):
    busy = replying(529, ERROR, {"retry-after-ms": "1"})
    api = serve(answer_in_turn(busy, busy, answer_as_api))
    anthropic.Anthropic(base_url=api.url, api_key=KEY).messages.create(**BODY)
    assert [record["response"]["status"] for record in log.read()] == [529, 529, 200]


def test_token_counting(serve, log):
    api = serve(replying(200, {"input_tokens": 3}))
    anthropic.Anthropic(base_url=api.url, api_key=KEY).messages.count_tokens(model=MODEL, messages=BODY["messages"])
    assert_logged_as_sent(log, api, [{"input_tokens": 3}], "Anthropic/Python")


def test_litellm(api, log):
    litellm = pytest.importorskip("litellm")
    options = {**BODY, "model": f"anthropic/{MODEL}", "api_base": api.url, "api_key": KEY}

    async def talk():
        assert (await litellm.acompletion(**options)).choices[0].message.content == "Héllo."
        assert (await litellm.anthropic.messages.acreate(**options))["id"] == "msg_1"

    assert litellm.completion(**options).choices[0].message.content == "Héllo."
    asyncio.run(talk())
    assert_logged_as_sent(log, api, [MESSAGE] * 3, "litellm/")


def test_a_stream_of_litellm_is_logged_though_it_never_reads_message_stop(serve, log):
    litellm = pytest.importorskip("litellm")
    api = serve(hang_after(len(SSE) - 1))
    options = {**BODY, "model": f"anthropic/{MODEL}", "api_base": api.url, "api_key": KEY, "stream": True, "timeout": 20}

    async def talk():
        stream = await litellm.acompletion(**options)
        assert "Héllo." in [chunk.choices[0].delta.content async for chunk in stream]
        assert len(log.read()) == 2

    stream = litellm.completion(**options)
    assert "Héllo." in [chunk.choices[0].delta.content for chunk in stream]
    assert len(log.read()) == 1
    asyncio.run(talk())
    assert_logged_as_sent(log, api, [b"".join(SSE[:-1])] * 2, "litellm/")


@pytest.mark.parametrize(("route", "frames"), [("converse", CONVERSE_FRAMES), ("invoke", INVOKE_FRAMES)])
def test_a_stream_of_litellm_on_bedrock(api, log, route, frames):
    litellm = pytest.importorskip("litellm")
    aws = {"aws_access_key_id": "AKIDEXAMPLE", "aws_secret_access_key": KEY, "aws_region_name": "us-east-1"}
    options = {**BODY, **aws, "model": f"bedrock/{route}/{BEDROCK_MODEL}", "aws_bedrock_runtime_endpoint": api.url}
    assert "Héllo." in [chunk.choices[0].delta.content for chunk in litellm.completion(**options, stream=True)]
    assert_logged_as_sent(log, api, [b"".join(frames)], "litellm/")


def test_litellm_on_aiohttp_with_a_compressed_400(serve, log):
    litellm = pytest.importorskip("litellm")
    api = serve(replying(400, gzip.compress(json.dumps(ERROR).encode()), {"content-encoding": "gzip"}))
    with pytest.raises(litellm.BadRequestError, match="Bound to a different"):
        asyncio.run(litellm.acompletion(**{**BODY, "model": f"anthropic/{MODEL}"}, api_base=api.url, api_key=KEY, stream=True))
    assert_logged_as_sent(log, api, [ERROR], "litellm/")


def test_boto3_with_a_client_that_was_made_first(api, start_capture):
    client = create_bedrock(api)
    log = start_capture()
    assert json.load(client.invoke_model(**INVOKE)["body"]) == MESSAGE
    assert len(list(client.invoke_model_with_response_stream(**INVOKE)["body"])) == len(INVOKE_FRAMES)
    assert client.converse(**CONVERSE)["output"] == CONVERSE_REPLY["output"]
    assert len(list(client.converse_stream(**CONVERSE)["stream"])) == len(CONVERSE_FRAMES)
    assert_logged_as_sent(log, api, [MESSAGE, b"".join(INVOKE_FRAMES), CONVERSE_REPLY, b"".join(CONVERSE_FRAMES)], "Boto3/")


def read_in_with_block(body):
    with body as stream:
        return stream.read()


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(
    "read",
    [
        read_in_with_block,
        lambda body: b"".join(body.iter_chunks(7)),
        lambda body: b"".join(body.readlines()),
        lambda body: io.BufferedReader(body).read(10_000),
    ],
)
def test_every_way_to_read_a_body_of_boto3(serve, log, read, is_chunked):
    text = json.dumps(MESSAGE).encode()
    api = serve(
        lambda exchange: exchange.start_stream("application/json", [text, b""]) if is_chunked else exchange.reply(200, text)
    )
    body = create_bedrock(api).invoke_model(modelId=BEDROCK_MODEL, body=io.BytesIO(INVOKE["body"].encode()))["body"]
    assert read(body) == text
    assert_logged_as_sent(log, api, [MESSAGE], "Boto3/")


def test_each_retry_and_error_of_boto3_is_one_line(serve, log):
    api = serve(answer_in_turn(replying(503), answer_as_api))
    with pytest.raises(ClientError, match="Bound to a different"):
        create_bedrock(api, attempts=2).invoke_model_with_response_stream(**REJECTED)
    assert [record["response"]["status"] for record in log.read()] == [503, 400]
    assert read_reply(log.read()[1])["error"] == ERROR["error"]


@pytest.mark.parametrize("stop", [lambda streams: streams[0].close(), list.clear])
def test_a_stream_of_boto3_that_is_closed_or_dropped(serve, log, stop):
    api = serve(hang_after(1))
    streams = [create_bedrock(api).converse_stream(**CONVERSE)["stream"]]
    next(iter(streams[0]))
    stop(streams)
    assert log.stop() == (0, 0)
    assert api.hung_up.wait(30)
    assert [read_reply(record) for record in log.read()] == CONVERSE_FRAMES[:1]


@pytest.mark.parametrize(
    ("open_stream", "frames"),
    [
        (lambda client: client.converse_stream(**CONVERSE)["stream"], CONVERSE_FRAMES),
        (lambda client: client.invoke_model_with_response_stream(**INVOKE)["body"], INVOKE_FRAMES),
    ],
)
def test_a_bedrock_stream_is_logged_at_its_last_frame(serve, log, open_stream, frames):
    events = iter(open_stream(create_bedrock(serve(hang_after(len(frames))))))
    for _ in frames:
        assert log.read() == []
        next(events)
    assert [read_reply(record) for record in log.read()] == [b"".join(frames)]


def test_another_vendor_on_bedrock_is_not_kept(api, log):
    create_bedrock(api).converse(**{**CONVERSE, "modelId": "amazon.nova-pro-v1:0"})
    assert (len(api.received), log.read()) == (1, [])


def test_aiobotocore(api, log):
    session = pytest.importorskip("aiobotocore.session").get_session()

    async def talk():
        async with session.create_client("bedrock-runtime", endpoint_url=api.url, **AWS_KEYS) as client:
            assert json.loads(await (await client.invoke_model(**INVOKE))["body"].read()) == MESSAGE
            events = (await client.invoke_model_with_response_stream(**INVOKE))["body"]
            assert len([event async for event in events]) == len(INVOKE_FRAMES)
            assert (await client.converse(**CONVERSE))["output"] == CONVERSE_REPLY["output"]
            events = (await client.converse_stream(**CONVERSE))["stream"]
            assert len([event async for event in events]) == len(CONVERSE_FRAMES)
            with pytest.raises(ClientError, match="Bound to a different"):
                await client.invoke_model(**REJECTED)

    asyncio.run(talk())
    error = {**ERROR, "message": ERROR["error"]["message"]}
    replies = [MESSAGE, b"".join(INVOKE_FRAMES), CONVERSE_REPLY, b"".join(CONVERSE_FRAMES), error]
    assert_logged_as_sent(log, api, replies, "aiobotocore/")


def test_a_stream_of_aiobotocore_that_is_closed(serve, log):
    session = pytest.importorskip("aiobotocore.session").get_session()
    api = serve(hang_after(1))

    async def talk():
        async with session.create_client("bedrock-runtime", endpoint_url=api.url, **AWS_KEYS) as client:
            stream = (await client.converse_stream(**CONVERSE))["stream"]
            await anext(aiter(stream))
            stream.close()
            assert [read_reply(record) for record in log.read()] == CONVERSE_FRAMES[:1]
            assert await asyncio.to_thread(api.hung_up.wait, 30)

    asyncio.run(talk())
