from common import run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    run_turn(messages)
    for message in messages:
        if message["role"] == "assistant":
            message["content"] = [
                block for block in message["content"] if block["type"] in ("text", "tool_use")
            ]


converse(chat)
