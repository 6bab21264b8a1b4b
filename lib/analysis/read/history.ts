// MOVED
export * from "./history/nodes";
export { turnsLike } from "./history/turns";
export { messagesUpTo } from "./history/walks";
