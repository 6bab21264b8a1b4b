from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, converse

# #region shown
messages = []


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    while True:
        response = client.converse(
            modelId=MODEL,
            system=[{"text": INSTRUCTIONS}],
            toolConfig={"tools": TOOL_SPECS},
            messages=messages,
        )
        # Every block, in its order: also reasoningContent with empty text, or with redactedContent.
        messages.append(response["output"]["message"])
        if response["stopReason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(messages[-1])})


# #endregion

converse(chat)
