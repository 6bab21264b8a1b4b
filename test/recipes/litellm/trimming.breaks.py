from common import run_turn

from scenario import converse, find_questions

messages = []


async def chat(text):
    messages.append({"role": "user", "content": text})
    del messages[: find_questions(messages)[-2:][0]]
    await run_turn(messages)


converse(chat)
