// MOVED
export * from "./history/nodes";
export { findTurnAt, iterateTurnsBack, turnsLike } from "./history/turns";
export { messagesUpTo } from "./history/walks";
