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
TOOL_SPECS = [
    {
        "toolSpec": {
            "name": tool["name"],
            "description": tool["description"],
            "inputSchema": {"json": tool["input_schema"]},
        }
    }
    for tool in TOOLS
]


def run_tools(message, allowed=("search", "edit")):
    results = []
    for call in (block["toolUse"] for block in message["content"] if "toolUse" in block):
        output = (
            run_tool(call["name"], call["input"])
            if call["name"] in allowed
            else "That tool is not allowed now."
        )
        results.append(
            {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": output}]}}
        )
    return results


def run_turn(messages, system=INSTRUCTIONS, tools=TOOL_SPECS):
    """A correct tool loop. The breaking programs make their edits between turns."""
    while True:
        response = client.converse(
            modelId=MODEL, system=[{"text": system}], toolConfig={"tools": tools}, messages=messages
        )
        messages.append(response["output"]["message"])
        if response["stopReason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(messages[-1])})


def find_questions(messages):
    """The indexes of the user's own messages."""
    return [
        index
        for index, message in enumerate(messages)
        if message["role"] == "user" and "text" in message["content"][0]
    ]
