from common import run_turn

from scenario import converse, find_questions

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    questions = find_questions(messages)
    if len(questions) > 2:
        messages[: questions[-2]] = [
            {"role": "user", "content": "Summary of the conversation so far: refunds round twice."}
        ]
    run_turn(messages)


converse(chat)
