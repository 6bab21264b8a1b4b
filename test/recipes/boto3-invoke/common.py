import json
import os

import boto3

from scenario import INSTRUCTIONS, TOOLS, run_tool

MODEL = "us.anthropic.claude-fable-5-1"
# Reading the variable here makes a run outside `prefixscope test` fail, where it would otherwise call AWS.
client = boto3.client(
    "bedrock-runtime",
    region_name="us-east-1",
    endpoint_url=os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
)
SETTINGS = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 16_000}


def run_tools(content):
    return [
        {
            "type": "tool_result",
            "tool_use_id": block["id"],
            "content": run_tool(block["name"], block["input"]),
        }
        for block in content
        if block["type"] == "tool_use"
    ]


def run_turn(messages, system=INSTRUCTIONS, tools=TOOLS):
    """A correct tool loop. The breaking programs make their edits between turns."""
    while True:
        body = {**SETTINGS, "system": system, "tools": tools, "messages": messages}
        reply = json.load(client.invoke_model(modelId=MODEL, body=json.dumps(body))["body"])
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply["content"])})
