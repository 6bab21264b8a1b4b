from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, converse

# #region shown
messages = []
clearing = {
    "type": "clear_tool_uses_20250919",
    "trigger": {"type": "input_tokens", "value": 100_000},
    "keep": {"type": "tool_uses", "value": 3},
}


def chat(text):
    messages.append({"role": "user", "content": [{"text": text}]})
    while True:
        response = client.converse(
            modelId=MODEL,
            system=[{"text": INSTRUCTIONS}],
            toolConfig={"tools": TOOL_SPECS},
            messages=messages,
            additionalModelRequestFields={
                "anthropic_beta": ["context-management-2025-06-27"],
                "context_management": {"edits": [clearing]},
            },
            additionalModelResponseFieldPaths=["/context_management"],  # Says what was cleared.
        )
        messages.append(response["output"]["message"])
        if response["stopReason"] != "tool_use":
            return
        messages.append({"role": "user", "content": run_tools(messages[-1])})


# #endregion

converse(chat)
