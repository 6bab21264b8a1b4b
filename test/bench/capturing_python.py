"""Measures what `capture` adds to a call: `python capturing_python.py URL BODY_FILE`. Prints a line of JSON for each client.

Bare and captured bursts take turns, and each figure is the median of the rounds' differences, so a busy machine shifts it little.
"""

import asyncio
import importlib.util
import json
import platform
import sys
import time
from pathlib import Path
from statistics import median

import boto3
from prefixscope_capture import capture

httpx = importlib.import_module("httpx2" if importlib.util.find_spec("httpx2") else "httpx")

ROUNDS = 30
BURST = 20
URL = sys.argv[1]
BODY = Path(sys.argv[2]).read_bytes()
BODY_WITH_USER = BODY[:-1] + b',"metadata":{"user_id":"user-1234"}}'
LOG = Path(sys.argv[2]).with_name("captured.jsonl")
HEADERS = {"x-api-key": "sk-ant-api03-" + "Ab3_" * 24, "anthropic-version": "2023-06-01"}
WAYS = [{}, {"file": LOG}, {"url": URL}]

client = httpx.Client(base_url=URL, headers=HEADERS)
async_client = httpx.AsyncClient(base_url=URL, headers=HEADERS)
loop = asyncio.new_event_loop()
aws_keys = {"aws_access_key_id": "AKIDEXAMPLE", "aws_secret_access_key": "dummy", "aws_session_token": "Tok3n/+" * 100}
bedrock = boto3.client("bedrock-runtime", endpoint_url=URL, region_name="us-east-1", **aws_keys)
INVOKE = {"modelId": "us.anthropic.claude-fable-5-1", "body": BODY}

CALLS = {
    "sync": lambda: client.post("/v1/messages", content=BODY),
    "sync, with a user id to mask": lambda: client.post("/v1/messages", content=BODY_WITH_USER),
    "sync, streamed": lambda: client.post("/v1/messages?stream", content=BODY),
    "async": lambda: loop.run_until_complete(async_client.post("/v1/messages", content=BODY)),
    "async, streamed": lambda: loop.run_until_complete(async_client.post("/v1/messages?stream", content=BODY)),
    "botocore": lambda: bedrock.invoke_model(**INVOKE)["body"].read(),
    "botocore, streamed": lambda: list(bedrock.invoke_model_with_response_stream(**INVOKE)["body"]),
}


def time_burst(call, options):
    """Returns the milliseconds of a call, and its share of all threads' processor time until the flush has ended."""
    handle = capture(**options) if options else None
    start, processor_start = time.perf_counter(), time.process_time()
    for _ in range(BURST):
        call()
    elapsed = time.perf_counter() - start
    if handle:
        assert handle.stop() == (0, 0)
    processor_time = time.process_time() - processor_start
    if "file" in options:
        assert LOG.stat().st_size > BURST * len(BODY)
        LOG.unlink()
    return elapsed * 1000 / BURST, processor_time * 1000 / BURST


for name, call in CALLS.items():
    rounds = []
    for number in range(ROUNDS):
        order = [(number + turn) % len(WAYS) for turn in range(len(WAYS))]
        rounds.append({way: time_burst(call, WAYS[way]) for way in order})
    added = [median(times[way][clock] - times[0][clock] for times in rounds) for clock in (0, 1) for way in (1, 2)]
    work = f"Python {platform.python_version()} with {httpx.__name__}, {round(len(BODY) / 1000)} kB, {name}"
    print(json.dumps({"work": work, "figures": [median(times[0][0] for times in rounds), *added]}))
