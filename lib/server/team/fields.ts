import { z } from "zod";

export const emailField = z.string().trim().toLowerCase().pipe(z.email("must be like ada@example.com").max(254));

export const passwordField = z.string().min(10).max(128);

export const nameField = z
  .string()
  .trim()
  .min(1)
  .max(80)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be one line of text");

export const roleField = z.enum(["admin", "member"]);
