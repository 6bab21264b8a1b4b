/** Control codes and direction marks, which a terminal would obey. Line feeds and tabs are left to the layout. */
const UNSAFE = /(?![\n\t\r])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** In JSON text such characters stand only inside strings, where an escape keeps their value. */
export function safeJson(jsonText: string): string {
  return jsonText.replace(UNSAFE, escaped);
}

/** Text from a log as one line that does nothing but show. */
export function safeLine(text: string): string {
  return safeJson(text).replace(/[\n\t\r]/g, escaped);
}

export function warn(message: string): void {
  console.error(`prefixscope: ${safeLine(message)}`);
}

const warned = new Set<string>();

/** For a command that runs on, and would meet the same fault again and again. */
export function warnOnce(message: string): void {
  if (!warned.has(message)) warn(message);
  warned.add(message);
}

/** A line of a finding, with its name in the margin. */
export const field = (name: string, value: string): string => `  ${name.padEnd(8)}${value}`;

/** As in `agent.jsonl:12`. */
export const placeText = (file: string, line: number | null): string => (line === null ? file : `${file}:${line}`);

export function paragraphText(paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(safeLine).join("\n"))
    .join("\n\n");
}
