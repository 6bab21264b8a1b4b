from common import run_turn

from scenario import converse, retrieve

messages = []


def chat(text):
    question = {"text": f"{retrieve(text)}\n\n{text}"}
    messages.append({"role": "user", "content": [question]})
    run_turn(messages)
    question["text"] = text


converse(chat)
