/**
 * A conversation of three messages with no SDK, for a test to put in a program of its own. `system` is called for each request, and
 * `post` gets a body's text and returns the reply's.
 */
export async function converse({ system = () => "Be brief.", post = postWithFetch, messages = [], count = 3 } = {}) {
  for (let number = 0; number < count; number++) {
    messages.push({ role: "user", content: "Go on." });
    const reply = JSON.parse(
      await post(JSON.stringify({ model: "claude-fable-5-1", max_tokens: 99, system: system(), messages })),
    );
    if (reply.error) throw new Error(reply.error.message);
    messages.push({ role: "assistant", content: reply.content });
  }
  return messages;
}

export async function postWithFetch(body, url = `${process.env.ANTHROPIC_BASE_URL}/v1/messages`) {
  return (await fetch(url, { method: "POST", headers: { "anthropic-version": "2023-06-01" }, body })).text();
}
