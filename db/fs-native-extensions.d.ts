/** Pinned, since 1.6 crashes Node 20. This version ships no types. */
declare module "fs-native-extensions" {
  export function tryLock(fd: number): boolean;
}
