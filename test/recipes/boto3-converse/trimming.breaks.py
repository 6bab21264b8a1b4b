from common import find_questions, run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    del messages[: find_questions(messages)[-2:][0]]
    run_turn(messages)


converse(chat)
