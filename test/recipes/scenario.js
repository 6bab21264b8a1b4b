/** The application around each recipe: a user with four questions, and state that changes between them. */

const QUESTIONS = [
  "Why do refunds fail?",
  "Which tests cover that?",
  "Fix it.",
  "What is left to do?",
];
let asked = 0;
let reminded = 0;

export const MODEL = "claude-fable-5-1";
export const INSTRUCTIONS = "You maintain the checkout service.";

export async function converse(chat) {
  for (const question of QUESTIONS) {
    asked++;
    await chat(question);
  }
}

export const currentState = () =>
  asked < 3 ? "Mode: plan. Change no file." : "Mode: build. You may change files.";
export const allowedTools = () => (asked === 2 ? ["search"] : ["search", "edit"]);
export const reminder = () => `Keep the to-do list current. This is step ${++reminded}.`;
export const retrieve = async (question) =>
  `<context>\nNotes on "${question}": refunds go through the ledger.\n</context>`;

/** Its keys are not in the order that jsonb keeps them in. */
export const searchResult = () => ({
  summary: "Refunds round twice. ".repeat(30),
  path: "src/refund.ts",
  line: 42,
});

/** Real Postgres, with one row for the conversation. */
export async function openStore(columns) {
  const { PGlite } = await import("@electric-sql/pglite");
  const db = new PGlite();
  await db.exec(
    `create table chats (id text primary key, ${columns}); insert into chats (id) values ('chat')`,
  );
  return db;
}
