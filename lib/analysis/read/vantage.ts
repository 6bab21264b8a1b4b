// MOVED
export * from "./loggers";
