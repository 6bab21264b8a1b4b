from common import run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    for block in (block for message in messages[:-4] for block in message["content"]):
        if "toolResult" in block:
            block["toolResult"]["content"] = [{"text": "[cleared]"}]
    run_turn(messages)


converse(chat)
