"""An agent whose system prompt changes at its second turn. Its argument names the client. It knows no address of its own."""

import json
import sys

MODEL = "claude-fable-5-1"


def ask_sdk(system, messages):
    import anthropic

    with anthropic.Anthropic().messages.stream(model=MODEL, max_tokens=1000, system=system, messages=messages) as stream:
        content = [block.to_dict() for block in stream.get_final_message().content]
    return {"role": "assistant", "content": content}


def ask_litellm(system, messages):
    import litellm

    conversation = [{"role": "system", "content": system}, *messages]
    reply = litellm.completion(model=f"anthropic/{MODEL}", max_tokens=1000, messages=conversation).choices[0].message
    return {"role": "assistant", "content": reply.content, "thinking_blocks": reply.thinking_blocks}


def ask_boto3(system, messages):
    import boto3

    body = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 1000, "system": system, "messages": messages}
    client = boto3.client("bedrock-runtime", region_name="us-east-1")
    reply = client.invoke_model(modelId=f"us.anthropic.{MODEL}", body=json.dumps(body))
    return {"role": "assistant", "content": json.load(reply["body"])["content"]}


ask = {"sdk": ask_sdk, "litellm": ask_litellm, "boto3": ask_boto3}[sys.argv[1]]
history = []
for turn in (1, 2):
    history.append({"role": "user", "content": "Go on."})
    history.append(ask(f"Question {turn}.", history))
