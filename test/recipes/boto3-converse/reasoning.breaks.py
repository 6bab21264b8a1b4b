from common import run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    run_turn(messages)
    for message in messages:
        message["content"] = [
            block for block in message["content"] if "reasoningContent" not in block
        ]


converse(chat)
