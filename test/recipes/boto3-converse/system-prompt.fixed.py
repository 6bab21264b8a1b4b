from datetime import date

from common import MODEL, TOOL_SPECS, client, run_tools

from scenario import INSTRUCTIONS, converse, current_mode

# #region shown
messages = []
said = None  # Store it with the messages.


def chat(text):
    global said
    content = [{"text": text}]
    # What varies, such as the date or the mode, is said when it changes.
    state = f"Today is {date.today()}. {current_mode()}"
    if state != said:
        content.append({"text": state})
        said = state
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
            return
        messages.append({"role": "user", "content": run_tools(messages[-1])})


# #endregion

converse(chat)
