from common import run_turn

from scenario import converse, reminder

messages = []


def chat(text):
    content = [{"text": text}, {"text": f"<system-reminder>{reminder()}</system-reminder>"}]
    messages.append({"role": "user", "content": content})
    run_turn(messages)
    content.pop()


converse(chat)
