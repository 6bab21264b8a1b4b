/**
 * Whether the page is for people who are not signed in: a share link, sign-in or an invitation. Such pages have no navigation.
 */
export function isGuestPage(pathname: string): boolean {
  return /^\/(s|sign-in|join)(\/|$)/.test(pathname);
}
