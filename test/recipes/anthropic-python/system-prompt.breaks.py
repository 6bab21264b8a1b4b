from datetime import date

from common import run_turn

from scenario import INSTRUCTIONS, converse, current_mode

messages = []


def chat(text):
    messages.append({"role": "user", "content": text})
    run_turn(messages, system=f"{INSTRUCTIONS} Today is {date.today()}. {current_mode()}")


converse(chat)
