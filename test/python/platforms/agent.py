"""An agent with one tool, on a cloud platform's own client: `python agent.py CLIENT [stream] [count] [edit]`.

With `edit`, it changes its system prompt at the second question. Every client gets the simulator's address and dummy credentials
in code.
"""

import asyncio
import json
import os
import sys

CLIENT, *HABITS = sys.argv[1:]
IS_STREAMED = "stream" in HABITS
BASE_URL = os.environ["ANTHROPIC_BASE_URL"]
assert BASE_URL.startswith("http://127.0.0.1:"), "Run this program under `prefixscope test`."

BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"name": "search", "input_schema": SCHEMA}]
AWS_KEYS = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}


class MessagesShape:
    question_count = 3

    def ask(self, text):
        return [{"role": "user", "content": text}]

    def answer_calls(self, reply):
        calls = [block for block in reply["content"] if block["type"] == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": call["id"], "content": "Found."} for call in calls]
        return [{"role": "user", "content": results}] if results else []


class AnthropicSdk(MessagesShape):
    def __init__(self, class_name, model, **options):
        import anthropic

        self.client = getattr(anthropic, class_name)(**options)
        self.model = model

    def count(self, system, messages):
        return self.client.messages.count_tokens(model=self.model, system=system, messages=messages, tools=TOOLS).input_tokens

    def send(self, system, messages):
        body = {"model": self.model, "max_tokens": 4000, "system": system, "messages": messages, "tools": TOOLS}
        if IS_STREAMED:
            with self.client.messages.stream(**body) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**body)
        return {"role": "assistant", "content": [block.model_dump(exclude_none=True) for block in reply.content]}


def assemble_message(events):
    blocks = []
    for event in events:
        if event["type"] == "content_block_start":
            blocks.append(event["content_block"])
        elif event["type"] == "content_block_delta":
            for field in event["delta"].keys() - {"type"}:
                blocks[-1][field] = blocks[-1].get(field, "") + event["delta"][field]
        elif event["type"] == "content_block_stop" and "partial_json" in blocks[-1]:
            blocks[-1]["input"] = json.loads(blocks[-1].pop("partial_json"))
    return {"role": "assistant", "content": blocks}


def create_boto_client():
    import boto3

    return boto3.client("bedrock-runtime", endpoint_url=BASE_URL, region_name="us-east-1", **AWS_KEYS)


class InvokeModel(MessagesShape):
    def __init__(self):
        self.client = create_boto_client()

    def encode(self, system, messages):
        settings = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 4000}
        return json.dumps({**settings, "system": system, "messages": messages, "tools": TOOLS})

    def count(self, *prompt):
        return self.client.count_tokens(modelId=BEDROCK_MODEL, input={"invokeModel": {"body": self.encode(*prompt)}})[
            "inputTokens"
        ]

    def send(self, *prompt):
        request = {"modelId": BEDROCK_MODEL, "body": self.encode(*prompt)}
        if not IS_STREAMED:
            return {"role": "assistant", "content": json.load(self.client.invoke_model(**request)["body"])["content"]}
        frames = self.client.invoke_model_with_response_stream(**request)["body"]
        return assemble_message(json.loads(frame["chunk"]["bytes"]) for frame in frames)


def assemble_converse_stream(stream):
    blocks = {}
    for event in stream:
        [(kind, body)] = event.items()
        index = body.get("contentBlockIndex")
        delta = body.get("delta", {})
        if kind == "contentBlockStart":
            blocks[index] = {"toolUse": {**body["start"]["toolUse"], "input": ""}}
        elif kind == "contentBlockStop" and "toolUse" in blocks[index]:
            blocks[index]["toolUse"]["input"] = json.loads(blocks[index]["toolUse"]["input"])
        elif "toolUse" in delta:
            blocks[index]["toolUse"]["input"] += delta["toolUse"]["input"]
        elif "text" in delta:
            blocks.setdefault(index, {"text": ""})["text"] += delta["text"]
        elif "redactedContent" in delta.get("reasoningContent", {}):
            blocks[index] = delta
        elif "reasoningContent" in delta:
            block = blocks.setdefault(index, {"reasoningContent": {"reasoningText": {"text": "", "signature": ""}}})
            for field, piece in delta["reasoningContent"].items():
                block["reasoningContent"]["reasoningText"][field] += piece
    return {"role": "assistant", "content": list(blocks.values())}


class Converse:
    question_count = 3
    MODEL = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3d4e5f6"

    def __init__(self):
        self.client = create_boto_client()

    def ask(self, text):
        image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}
        document = {"document": {"format": "csv", "name": f"notes {len(text)}", "source": {"bytes": b"a,b"}}}
        return [{"role": "user", "content": [{"text": text}, image, document]}]

    def answer_calls(self, reply):
        calls = [block["toolUse"] for block in reply["content"] if "toolUse" in block]
        results = [{"toolResult": {"toolUseId": call["toolUseId"], "content": [{"json": {"hits": 1}}]}} for call in calls]
        return [{"role": "user", "content": results}] if results else []

    def build(self, system, messages):
        # The cache point moves to the newest message, which is no edit.
        newest = {**messages[-1], "content": [*messages[-1]["content"], {"cachePoint": {"type": "default"}}]}
        return {
            "system": [{"text": system}],
            "messages": [*messages[:-1], newest],
            "toolConfig": {"tools": [{"toolSpec": {"name": "search", "inputSchema": {"json": SCHEMA}}}]},
        }

    def count(self, *prompt):
        return self.client.count_tokens(modelId=self.MODEL, input={"converse": self.build(*prompt)})["inputTokens"]

    def send(self, *prompt):
        if IS_STREAMED:
            return assemble_converse_stream(self.client.converse_stream(modelId=self.MODEL, **self.build(*prompt))["stream"])
        return self.client.converse(modelId=self.MODEL, **self.build(*prompt))["output"]["message"]


class LiteLlm(MessagesShape):
    """`completion` gathers a reply's thinking at its start, which is an edit. So this client passes only a short chat."""

    question_count = 2

    def __init__(self, route):
        import litellm

        self.litellm = litellm
        self.model = route + BEDROCK_MODEL

    def answer_calls(self, reply):
        return []

    def send(self, system, messages):
        response = self.litellm.completion(
            model=self.model,
            messages=[{"role": "system", "content": system}, *messages],
            stream=IS_STREAMED,
            aws_bedrock_runtime_endpoint=BASE_URL,
            aws_region_name="us-east-1",
            **AWS_KEYS,
        )
        if not IS_STREAMED:
            return response.choices[0].message.model_dump(exclude_none=True)
        text, thoughts, thinking = "", [], ""
        for chunk in response:
            delta = chunk.choices[0].delta
            text += delta.content or ""
            for block in getattr(delta, "thinking_blocks", None) or []:
                thinking += block.get("thinking") or ""
                if block["type"] == "redacted_thinking":
                    thoughts.append(block)
                elif block.get("signature"):
                    thoughts.append({**block, "thinking": thinking})
                    thinking = ""
        return {"role": "assistant", "content": text, "thinking_blocks": thoughts}


class LiteLlmMessages(MessagesShape):
    def __init__(self):
        self.loop = asyncio.new_event_loop()

    def send(self, *prompt):
        return self.loop.run_until_complete(self.send_async(*prompt))

    async def send_async(self, system, messages):
        import litellm

        body = {"model": f"bedrock/{BEDROCK_MODEL}", "max_tokens": 4000, "system": system, "messages": messages, "tools": TOOLS}
        response = await litellm.anthropic.messages.acreate(**body, api_base=BASE_URL, aws_region_name="us-east-1", **AWS_KEYS)
        return {"role": "assistant", "content": response["content"]}


CLIENTS = {
    "bedrock": lambda: AnthropicSdk(
        "AnthropicBedrock",
        BEDROCK_MODEL,
        base_url=BASE_URL,
        aws_region="us-east-1",
        aws_access_key="dummy",
        aws_secret_key="dummy",
    ),
    "vertex": lambda: AnthropicSdk(
        "AnthropicVertex",
        "claude-sonnet-4-5@20250929",
        base_url=f"{BASE_URL}/v1",
        region="us-east5",
        project_id="demo",
        access_token="dummy",
    ),
    "foundry": lambda: AnthropicSdk("AnthropicFoundry", "claude-opus-5-5", base_url=f"{BASE_URL}/anthropic", api_key="dummy"),
    "boto3-invoke": InvokeModel,
    "boto3-converse": Converse,
    "litellm-converse": lambda: LiteLlm("bedrock/"),
    "litellm-invoke": lambda: LiteLlm("bedrock/invoke/"),
    "litellm-messages": LiteLlmMessages,
}


def main():
    client = CLIENTS[CLIENT]()
    messages = []
    for index, question in enumerate(["Where is the kettle?", "And the mugs?", "Thanks."][: client.question_count]):
        system = "Answer at length." if "edit" in HABITS and index > 0 else "Answer briefly."
        pending = client.ask(question)
        while pending:
            messages += pending
            if "count" in HABITS:
                assert client.count(system, messages) > 0
            messages.append(client.send(system, messages))
            pending = client.answer_calls(messages[-1])


main()
