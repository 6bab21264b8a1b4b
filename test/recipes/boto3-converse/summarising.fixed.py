from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, converse

# #region shown
messages = []
notes = []  # The summary, until the next question carries it.


def ask(content):
    messages.append({"role": "user", "content": content})
    while True:
        response = client.converse(
            modelId=MODEL,
            system=[{"text": INSTRUCTIONS}],
            toolConfig={"tools": TOOL_SPECS},
            messages=messages,
        )
        messages.append(response["output"]["message"])
        if response["stopReason"] != "tool_use":
            return response["usage"]["totalTokens"]
        messages.append({"role": "user", "content": run_tools(messages[-1])})


def chat(text):
    tokens = ask([*notes, {"text": text}])
    notes.clear()
    if tokens > 150_000:
        ask([{"text": "Summarise our conversation, so that you can go on from the summary alone."}])
        summary = "".join(block.get("text", "") for block in messages[-1]["content"])
        notes.append({"text": f"Summary of the conversation so far: {summary}"})
        messages.clear()  # Keep no earlier turn: its thinking would no longer be valid.


# #endregion

converse(chat)
