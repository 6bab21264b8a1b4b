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
        # This agent stores each reply as it is, and `completion` reorders its blocks.
        messages.append(reply)
        if not reply.tool_calls:
            return
        messages.extend(run_functions(reply))


converse(chat)
