const MOST_BYTES_PER_UNIT = 3;
const KEPT_BYTES = 8 * 1024 * 1024;

/**
 * Encodes into room that is surely enough, since measuring long text takes longer than encoding it. The room is used again, so
 * the bytes hold only until the next call.
 */
export function utf8Encoder(): (lines: string[]) => Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  let kept = new Uint8Array(0);
  return (lines) => {
    const needed = lines.reduce((sum, { length }) => sum + length * MOST_BYTES_PER_UNIT, 0);
    const room = needed <= kept.length ? kept : new Uint8Array(needed);
    if (room.length <= KEPT_BYTES) kept = room;
    const length = lines.reduce((at, line) => at + encoder.encodeInto(line, room.subarray(at)).written, 0);
    return room.subarray(0, length);
  };
}
