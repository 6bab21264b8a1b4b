/** What a change to a member revokes and what it leaves working. Settings and the `admin` command both show these sentences. */
export const ACCESS_EFFECTS = {
  demote:
    "The open invitations and password links that they made end. Their sign-ins and API tokens keep working, with a member's rights. Their share links and the webhook stay.",
  remove:
    "Their sign-ins, API tokens and share links end, and so do the open invitations and password links that they made. What they uploaded stays.",
  resetPassword:
    "Their password and sign-ins end. Their API tokens, their share links, the invitations that they made and any single sign-on keep working, so revoke those tokens and links too if someone else got in.",
};
