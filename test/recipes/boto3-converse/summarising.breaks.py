from common import find_questions, run_turn

from scenario import converse

messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    questions = find_questions(messages)
    if len(questions) > 2:
        del messages[: questions[-2]]
        messages[0]["content"].insert(
            0, {"text": "Summary of the conversation so far: refunds round twice."}
        )
    run_turn(messages)


converse(chat)
