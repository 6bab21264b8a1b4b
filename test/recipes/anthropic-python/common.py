from anthropic import Anthropic

from scenario import INSTRUCTIONS, TOOLS, run_tool

MODEL = "claude-fable-5-1"
client = Anthropic()


def run_tools(content):
    return [
        {
            "type": "tool_result",
            "tool_use_id": block.id,
            "content": run_tool(block.name, block.input),
        }
        for block in content
        if block.type == "tool_use"
    ]


def run_turn(messages, system=INSTRUCTIONS, tools=TOOLS):
    """A correct tool loop, which stores replies as dicts. The breaking programs make their edits between turns."""
    while True:
        reply = client.messages.create(
            model=MODEL, max_tokens=16_000, system=system, tools=tools, messages=messages
        )
        messages.append({"role": "assistant", "content": reply.to_dict()["content"]})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})
