from common import run_turn

from scenario import converse, reminder

messages = []


async def chat(text):
    messages.append({"role": "user", "content": text})
    messages.append({"role": "system", "content": reminder()})
    await run_turn(messages)
    messages[:] = [message for message in messages if message["role"] != "system"]


converse(chat)
