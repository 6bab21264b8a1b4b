from common import run_turn

from scenario import converse, retrieve

messages = []


async def chat(text):
    question = {"role": "user", "content": f"{retrieve(text)}\n\n{text}"}
    messages.append(question)
    await run_turn(messages)
    question["content"] = text


converse(chat)
