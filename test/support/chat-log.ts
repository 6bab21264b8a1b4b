import { computeHash } from "@/lib/base/hash";

/** Short synthetic chats, cheap enough to write by the hundred thousand. */

export interface Chat {
  /** Tells this chat's requests from those of every other. */
  name: string;
  turns?: number;
  session?: string;
  /** Its system prompt changes at this turn. */
  editAt?: number;
  /** Seconds after the first, for its times. */
  second?: number;
}

export function chatRecords({ name, turns = 2, session, editAt = Infinity, second = 0 }: Chat) {
  const messages: object[] = [{ role: "user", content: `Question of ${name}` }];
  return Array.from({ length: turns }, (_, index) => {
    const id = computeHash(`${name} ${index}`).replace(/[-_]/g, "x");
    const model = "claude-fable-5-1";
    const content = [
      { type: "thinking", thinking: "", signature: `Eq${id.repeat(6)}` },
      { type: "text", text: `This is answer ${index + 1} to ${name}, and it has the number ${id}.` },
    ];
    const body = {
      model,
      max_tokens: 2000,
      thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
      system: index + 1 < editAt ? "Answer briefly." : "Answer at length.",
      messages: structuredClone(messages),
    };
    messages.push({ role: "assistant", content }, { role: "user", content: "Go on." });
    const usage = { input_tokens: 50, output_tokens: 200 };
    return {
      timestamp: new Date(Date.UTC(2026, 9, 10, 9, 0, second + index)).toISOString(),
      session,
      request: { body },
      response: { status: 200, body: { id: `msg_${id}`, type: "message", role: "assistant", model, content, usage } },
    };
  });
}

/** The lines of `count` chats, one after the other. */
export function* chatLines(count: number, chat: Chat) {
  for (let number = 0; number < count; number++) {
    const records = chatRecords({ ...chat, name: `${chat.name} ${number}`, second: (chat.second ?? 0) + number });
    for (const record of records) yield `${JSON.stringify(record)}\n`;
  }
}
