import json
import os

import litellm
from scenario import INSTRUCTIONS, TOOLS, run_tool

MODEL = os.environ.get("RECIPE_MODEL", "anthropic/claude-fable-5-1")
FUNCTIONS = [
    {
        "type": "function",
        "function": {
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["input_schema"],
        },
    }
    for tool in TOOLS
]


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


async def run_turn(messages, system=INSTRUCTIONS, tools=TOOLS):
    """A correct tool loop. A breaking program uses it where `completion` would fail before the program's own edit shows."""
    while True:
        reply = await litellm.anthropic.messages.acreate(
            model=MODEL, max_tokens=16_000, system=system, tools=tools, messages=messages
        )
        messages.append({"role": "assistant", "content": reply["content"]})
        if reply["stop_reason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply["content"])})


def run_functions(reply):
    return [
        {
            "role": "tool",
            "tool_call_id": call.id,
            "content": run_tool(call.function.name, json.loads(call.function.arguments)),
        }
        for call in reply.tool_calls
    ]
