from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, converse, reminder

# #region shown
messages = []


def chat(text):
    # The reminder is part of the stored message, so every later request has it too.
    messages.append({"role": "user", "content": [{"text": text}, {"text": reminder()}]})
    while True:
        response = client.converse(
            modelId=MODEL,
            system=[{"text": INSTRUCTIONS}],
            toolConfig={"tools": TOOL_SPECS},
            messages=messages,
        )
        messages.append(response["output"]["message"])
        if response["stopReason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(messages[-1])})


# #endregion

converse(chat)
