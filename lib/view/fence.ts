/** Returns a run of backticks that is longer than any in `text`, so that the text cannot close it. */
export function makeFence(text: string, minLength: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run: string) => Math.max(length, run.length + 1), minLength));
}
