from common import run_turn

from scenario import TOOLS, allowed_tools, converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    run_turn(messages, tools=[tool for tool in TOOLS if tool["name"] in allowed_tools()])


converse(chat)
