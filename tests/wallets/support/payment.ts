import type { PaymentRequired, PaymentRequirements } from "@x402/core/types";
import type { Address, Hex } from "viem";
import type { Caller } from "../../support/caller";
import type { Response } from "../../support/http";
import type { Reply } from "../../support/reply";

export interface Authorization {
  from: Address;
  to: Address;
  value: string;
  validAfter: string;
  validBefore: string;
  nonce: Hex;
}

export interface Payment {
  x402Version: number;
  accepted: PaymentRequirements;
  payload: { authorization: Authorization; signature: Hex };
  extensions?: object;
}

/** A time as an authorization spells it. */
export function inSeconds(seconds: number, from = new Date()): string {
  return `${Math.floor(from.getTime() / 1000) + seconds}`;
}

export function base64(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64");
}

export function challengeOf({ headers, status, text }: Response): PaymentRequired {
  const header = headers["payment-required"];
  if (typeof header === "string") return JSON.parse(Buffer.from(header, "base64").toString());
  const inBand = text.includes("x402/error") && JSON.parse(text).result?._meta["x402/error"];
  if (!inBand) throw new Error(`Expected a challenge, and got ${status}: ${text}`);
  return inBand;
}

/** Whether any wallet could find something in it to pay. */
export function isChallenge({ status, headers, text }: Response): boolean {
  const inHeaders = "payment-required" in headers || "www-authenticate" in headers;
  return status === 402 || inHeaders || /x402\/error|"accepts"|"challenges"/.test(text);
}

/** Why a payment got no goods, as the code in either form of a refusal. */
export function refusalOf({ text }: Reply): string | undefined {
  const { error, result } = JSON.parse(text);
  return error?.data?.status ?? result?._meta?.["tollbar/payment-status"];
}

export function paying(caller: Caller, payment: object): Caller {
  return caller.with({ "payment-signature": base64(payment) });
}
