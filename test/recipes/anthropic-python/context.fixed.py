from common import MODEL, client, run_tools

from scenario import INSTRUCTIONS, TOOLS, converse, retrieve

# #region shown
messages = []


def chat(text):
    # The context is part of the stored message, so every later request has it too.
    messages.append({"role": "user", "content": f"{retrieve(text)}\n\n{text}"})
    while True:
        reply = client.messages.create(
            model=MODEL,
            max_tokens=16_000,
            system=INSTRUCTIONS,
            tools=TOOLS,
            messages=messages,
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(reply.content)})


# #endregion

converse(chat)
