from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, allowed_tools, converse

# #region shown
messages = []


def chat(text):
    allowed = allowed_tools()
    notice = f"Use only these tools now: {', '.join(allowed)}."
    messages.append({"role": "user", "content": [{"text": text}, {"text": notice}]})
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
        # A call to any other tool is not run, and gets a result that says so.
        messages.append({"role": "user", "content": run_tools(messages[-1], allowed)})


# #endregion

converse(chat)
