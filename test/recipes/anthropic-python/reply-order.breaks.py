from common import run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    run_turn(messages)
    for message in messages:
        if message["role"] == "assistant":
            message["content"].sort(key=lambda block: not block["type"].endswith("thinking"))


converse(chat)
