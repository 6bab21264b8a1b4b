import { createReadStream } from "node:fs";

/** What every figure is held against: JSON.parse of each line of a file, and nothing else. */

let begun = [];
for await (const chunk of createReadStream(process.argv[2], { highWaterMark: 8 * 1024 * 1024 })) {
  let start = 0;
  for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
    const line = chunk.subarray(start, end);
    JSON.parse((begun.length > 0 ? Buffer.concat([...begun, line]) : line).toString());
    [begun, start] = [[], end + 1];
  }
  begun.push(chunk.subarray(start));
}
