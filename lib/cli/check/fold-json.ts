const MAX_WIDTH = 100;

/**
 * Puts each object or list of indented JSON on one line, if it fits there. Other lines, such as a snippet's comments, stay.
 * No value changes: JSON has no line break inside a string, so a line that ends in a bracket really opens one.
 */
export function foldJson(text: string): string[] {
  const folded: string[] = [];
  const openings: number[] = [];
  for (const line of text.split("\n")) {
    folded.push(line);
    if (/[{[]$/.test(line)) openings.push(folded.length - 1);
    const opening = /^ *[}\]],?$/.test(line) ? openings.pop() : undefined;
    if (opening === undefined) continue;
    const [first = "", ...members] = folded.slice(opening);
    const joined = [first, ...members.map((member) => member.trimStart())].join(" ");
    if (joined.length <= MAX_WIDTH) folded.splice(opening, Infinity, joined);
  }
  return folded;
}
