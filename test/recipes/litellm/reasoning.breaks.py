from common import FUNCTIONS, MODEL, run_functions

import litellm
from scenario import INSTRUCTIONS, converse

messages = [{"role": "system", "content": INSTRUCTIONS}]


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        reply = (
            litellm.completion(model=MODEL, max_tokens=16_000, tools=FUNCTIONS, messages=messages)
            .choices[0]
            .message
        )
        messages.append(reply.model_dump(include={"role", "content", "tool_calls"}))
        if not reply.tool_calls:
            return
        messages.extend(run_functions(reply))


converse(chat)
