/** The package is pinned, because version 1.6 crashes Node 20. The pinned version ships no types. */
declare module "fs-native-extensions" {
  export function tryLock(fd: number): boolean;
}
