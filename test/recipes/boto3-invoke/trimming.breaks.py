from common import run_turn

from scenario import converse, find_questions

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    del messages[: find_questions(messages)[-2:][0]]
    run_turn(messages)


converse(chat)
