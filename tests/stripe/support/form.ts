import type Stripe from "stripe";

/** Stripe's parameters, under their full names, such as `line_items[0][quantity]`. */
export type Form = Record<string, string>;

/** An error as Stripe's API gives it. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly type = "invalid_request_error",
    readonly code?: Stripe.PaymentIntent.LastPaymentError.Code,
  ) {
    super(message);
  }
}

export function invalid(code: Refusal["code"], message: string): Refusal {
  return new Refusal(400, message, "invalid_request_error", code);
}

export function required(form: Form, name: string): string {
  const value = form[name];
  if (!value) throw invalid("parameter_missing", `Missing required param: ${name}.`);
  return value;
}

export function integer(form: Form, name: string, least: number, most: number): number {
  const text = required(form, name);
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most) {
    throw new Refusal(400, `Invalid ${name}: must be an integer from ${least} to ${most}.`);
  }
  return Number(text);
}

/** What is inside `name[…]`, by key or by index. */
export function nested(form: Form, name: string): Form {
  const own = Object.entries(form).filter(([key]) => key.startsWith(`${name}[`));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(name.length + 1, -1), value]));
}

export function array(form: Form, name: string): string[] {
  return Object.values(nested(form, name));
}

export function metadata(form: Form, name: string): Form {
  const values = nested(form, name);
  const isTooLong = Object.entries(values).some(([key, value]) => key.length > 40 || value.length > 500);
  if (isTooLong) throw new Refusal(400, "Metadata keys can have up to 40 characters, and values up to 500.");
  return values;
}

export function onlyKnown(form: Form, names: string[]): void {
  const unknown = Object.keys(form).find((key) => !names.includes(key.replace(/\[.*/, "")));
  if (unknown) throw new Refusal(400, `Received unknown parameter: ${unknown}`);
}
