from common import run_turn

from scenario import TOOLS, allowed_tools, converse

messages = []


async def chat(text):
    messages.append({"role": "user", "content": text})
    await run_turn(messages, tools=[tool for tool in TOOLS if tool["name"] in allowed_tools()])


converse(chat)
