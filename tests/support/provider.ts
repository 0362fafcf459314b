import { randomBytes, randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { openCheckout } from "./checkout";
import { type Headers, send } from "./http";
import type { Tollbar } from "./tollbar";

export interface ProviderEvent {
  type: string;
  data: { payment_id: string; amount_micros: number; currency: string; reference?: string; refund_id?: string };
}

export interface SignedEvent {
  body: string;
  headers: Headers;
}

/** Nothing listens here: Tollbar only redirects to a checkout, and the tests read the redirect. */
export const CHECKOUT_URL = "http://127.0.0.1:9/checkout";

export function newSecret(): string {
  return `whsec_${randomBytes(24).toString("base64")}`;
}

export function altered(event: ProviderEvent, data: Partial<ProviderEvent["data"]>): ProviderEvent {
  return { ...event, data: { ...event.data, ...data } };
}

export function refundOf({ data }: ProviderEvent, amountMicros: number): ProviderEvent {
  const refund = { payment_id: data.payment_id, refund_id: randomUUID(), amount_micros: amountMicros, currency: "USD" };
  return { type: "payment.refunded", data: refund };
}

/** A payment provider on the custom rail. It signs with the Standard Webhooks reference library. */
export class Provider {
  constructor(
    readonly webhookUrl: string,
    readonly secret: string,
  ) {}

  static async connect(tollbar: Tollbar, flags: string[] = [], secret = newSecret()): Promise<Provider> {
    const args = ["--json", "rail", "add", "custom", "--checkout-url", CHECKOUT_URL, ...flags];
    const added = await tollbar.start(args, { stdin: `${secret}\n` }).output();
    return new Provider(JSON.parse(added).webhook_url, secret);
  }

  /** Takes a buyer's money at a payment link, and gives the event that has yet to report it. */
  async collect(paymentUrl: string, dollars = "5"): Promise<ProviderEvent> {
    const query = new URL(await openCheckout(paymentUrl, "custom", dollars)).searchParams;
    const [reference, amount] = [query.get("reference") ?? undefined, Number(query.get("amount_micros"))];
    const data = { payment_id: randomUUID(), reference, amount_micros: amount, currency: "USD" };
    return { type: "payment.succeeded", data };
  }

  /** Each signing has a new event id. */
  sign(event: object, at = new Date()): SignedEvent {
    const [id, body] = [`evt_${randomUUID()}`, JSON.stringify(event)];
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": `${Math.floor(at.getTime() / 1000)}`,
      "webhook-signature": new Webhook(this.secret).sign(id, at, body),
    };
    return { body, headers };
  }

  /** Gives the HTTP status. */
  async deliver(signed: SignedEvent): Promise<number> {
    return (await send(this.webhookUrl, signed)).status;
  }

  report(event: object, at?: Date): Promise<number> {
    return this.deliver(this.sign(event, at));
  }

  async pay(paymentUrl: string, dollars?: string): Promise<ProviderEvent> {
    const payment = await this.collect(paymentUrl, dollars);
    const status = await this.report(payment);
    if (status !== 200) throw new Error(`The webhook got ${status}.`);
    return payment;
  }
}
