// Buyers' pages as a program uses them.

import { type Headers, type Response, redirectOf, send, submit } from "../../support/http";
import type { FakeStripe } from "../fake-stripe";

export const AS_JSON = { accept: "application/json" };

export function bearer(key: string): Headers {
  return { authorization: `Bearer ${key}` };
}

export async function read(url: string, headers: Headers = {}) {
  return JSON.parse((await send(url, { headers: { ...AS_JSON, ...headers } })).text);
}

/** The header with which a browser would come back. */
export function cookieFrom({ headers }: Response): Headers {
  return { cookie: (headers["set-cookie"] ?? []).map((line) => line.split(";")[0]).join("; ") };
}

/** Begins a checkout on any page that sells credit. */
export async function begin(stripe: FakeStripe, pageUrl: string, headers: Headers = {}) {
  const response = await submit(pageUrl, { rail: "stripe", amount: "5" }, headers);
  const session = stripe.sessionAt(redirectOf(response));
  return { session, returnUrl: `${session.success_url}`, cookie: cookieFrom(response) };
}
