/** Pages for people without an account, who could open nothing that the navigation leads to. */
export function isGuestPage(pathname: string): boolean {
  return /^\/(s|sign-in|join)(\/|$)/.test(pathname);
}
