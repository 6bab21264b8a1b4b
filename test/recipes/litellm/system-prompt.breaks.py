from common import FUNCTIONS, MODEL, run_functions

import litellm
from scenario import INSTRUCTIONS, converse, reminder

messages = [{"role": "system", "content": INSTRUCTIONS}]


def chat(text):
    messages.append({"role": "user", "content": text})
    while True:
        # This agent only appends, and `completion` moves the message into `system`.
        messages.append({"role": "system", "content": reminder()})
        reply = (
            litellm.completion(model=MODEL, max_tokens=16_000, tools=FUNCTIONS, messages=messages)
            .choices[0]
            .message
        )
        messages.append(reply)
        if not reply.tool_calls:
            return
        messages.extend(run_functions(reply))


converse(chat)
