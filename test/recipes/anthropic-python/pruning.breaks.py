from common import run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    for message in messages[:-4]:
        if message["role"] == "user" and isinstance(message["content"], list):
            for result in message["content"]:
                result["content"] = "[cleared]"
    run_turn(messages)


converse(chat)
