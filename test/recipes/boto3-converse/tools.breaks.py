from common import TOOL_SPECS, run_turn

from scenario import allowed_tools, converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    run_turn(
        messages, tools=[tool for tool in TOOL_SPECS if tool["toolSpec"]["name"] in allowed_tools()]
    )


converse(chat)
