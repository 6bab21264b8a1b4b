import { z } from "zod";

const MIN_PASSWORD_LENGTH = 10;

export const emailField = z.string().trim().toLowerCase().pipe(z.email("Enter an e-mail address.").max(254));

export const passwordField = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `Use at least ${MIN_PASSWORD_LENGTH} characters.`)
  .max(128, "Use at most 128 characters.");

export const nameField = z
  .string()
  .trim()
  .min(1, "Enter a name.")
  .max(80)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Use no control characters.");

export const roleField = z.enum(["admin", "member"]);
