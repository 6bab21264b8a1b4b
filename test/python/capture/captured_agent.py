"""A captured conversation of four messages on the client that the first argument names. Some replies are streamed.

The second argument is the options of `capture`, as JSON. With a third, the system prompt changes before the third message.
"""

import asyncio
import json
import os
import sys

from prefixscope_capture import capture

capture(**json.loads(sys.argv[2]))

BASE_URL = os.environ["ANTHROPIC_BASE_URL"]
assert BASE_URL.startswith("http://127.0.0.1:"), "Run this program under `prefixscope test`."

MODEL = "claude-fable-5-1"
BEDROCK_MODEL = f"us.anthropic.{MODEL}"
LITELLM_OPTIONS = {"model": f"anthropic/{MODEL}", "max_tokens": 2000, "api_base": BASE_URL}


def ask_sdk(class_name, model, **options):
    import anthropic

    client = getattr(anthropic, class_name)(base_url=BASE_URL, **options)

    def ask(system, messages, is_streamed):
        request = {"model": model, "max_tokens": 2000, "system": system, "messages": messages}
        if not is_streamed:
            return {"role": "assistant", "content": client.messages.create(**request).content}
        with client.messages.stream(**request) as stream:
            return {"role": "assistant", "content": stream.get_final_message().content}

    return ask


def ask_litellm(system, messages, _):
    import litellm

    reply = asyncio.run(litellm.anthropic.messages.acreate(**LITELLM_OPTIONS, system=system, messages=messages))
    return {"role": "assistant", "content": reply["content"]}


def ask_litellm_completion(system, messages, is_streamed):
    import litellm

    request = {**LITELLM_OPTIONS, "messages": [{"role": "system", "content": system}, *messages]}
    if is_streamed:
        reply = litellm.stream_chunk_builder(list(litellm.completion(**request, stream=True)))
    else:
        reply = asyncio.run(litellm.acompletion(**request))
    return reply.choices[0].message.model_dump()


def ask_boto3(system, messages, is_streamed):
    import boto3

    client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=BASE_URL)
    request = {"modelId": BEDROCK_MODEL, "system": [{"text": system}], "messages": messages}
    if not is_streamed:
        return client.converse(**request)["output"]["message"]
    blocks = {}
    for event in client.converse_stream(**request)["stream"]:
        if "contentBlockDelta" not in event:
            continue
        block = blocks.setdefault(event["contentBlockDelta"]["contentBlockIndex"], {})
        delta = event["contentBlockDelta"]["delta"]
        if "text" in delta:
            block["text"] = block.get("text", "") + delta["text"]
        elif "redactedContent" in delta["reasoningContent"]:
            block.update(delta)
        else:
            reasoning = block.setdefault("reasoningContent", {"reasoningText": {"text": ""}})["reasoningText"]
            for field, text in delta["reasoningContent"].items():
                reasoning[field] = reasoning.get(field, "") + text
    return {"role": "assistant", "content": list(blocks.values())}


ask = {
    "sdk": lambda: ask_sdk("Anthropic", MODEL),
    "bedrock": lambda: ask_sdk("AnthropicBedrock", BEDROCK_MODEL, aws_region="us-east-1"),
    "vertex": lambda: ask_sdk("AnthropicVertex", MODEL, region="us-east5", project_id="shop", access_token="dummy"),
    "litellm": lambda: ask_litellm,
    "litellm-completion": lambda: ask_litellm_completion,
    "boto3": lambda: ask_boto3,
}[sys.argv[1]]()

history = []
for turn in range(4):
    text = f"Question {turn} for {sys.argv[1]}."
    history.append({"role": "user", "content": [{"text": text}] if sys.argv[1] == "boto3" else text})
    history.append(ask("Be thorough." if turn >= 2 and sys.argv[3:] else "Be brief.", history, turn % 2 == 1))
