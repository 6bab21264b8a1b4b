// MOVED
export { isClientOption, maskMcpServer, maskSettings, mayHoldSecretSetting } from "./request-body";
