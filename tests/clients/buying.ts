import { payWithPlayMoney } from "../support/checkout";
import type { Offer } from "../support/reply";
import { Tollbar } from "../support/tollbar";

const PRICE = 20_000;

export interface ToolCall {
  name: string;
  arguments: Record<string, unknown>;
}

/** What a result has in common between the SDKs. */
interface Result {
  [field: string]: unknown;
  _meta?: Record<string, unknown>;
}

export interface ToolClient {
  callTool(call: ToolCall): Promise<Result>;
}

export const textOf = ({ content }: Result) => (content as { text: string }[]).map(({ text }) => text).join("\n");
export const offerIn = ({ _meta }: Result) => _meta?.["tollbar/payment-required"] as Offer;

/** What `earnings` shows after that many calls, paid for through a rail. */
export const sales = (count: number) => ({ paid_calls: count, earned_micros: count * PRICE });

/** A running Tollbar that sells all that one server offers at two cents. `adding` is for `server add`. */
export async function sell(adding: string[], tollbar = Tollbar.forTest()) {
  await tollbar.serve();
  await tollbar.run("server", "add", "sold", ...adding);
  await tollbar.run("price", "set", "sold", "--all", "0.02");
  const revision = async () => (await tollbar.server("sold"))?.revision;
  const newKey = async () => (await tollbar.createKey("buyer", "--credit", "1")).key;
  return { tollbar, url: `${tollbar.origin}/mcp/sold`, revision, newKey };
}

async function payFor(client: ToolClient, call: ToolCall): Promise<Offer> {
  const unpaid = await client.callTool(call);
  const offer = offerIn(unpaid);
  if (!offer) throw new Error(`Expected an offer, and got: ${JSON.stringify(unpaid)}`);
  await payWithPlayMoney(offer.payment_url);
  return offer;
}

/** Gets an offer, pays, and calls again just as before. */
export async function buyInSession(client: ToolClient, call: ToolCall): Promise<Result> {
  await payFor(client, call);
  return client.callTool(call);
}

/** Gets an offer, pays, and calls again with the offer's key. */
export async function buyWithPaymentKey(client: ToolClient, call: ToolCall): Promise<Result> {
  const { key } = await payFor(client, call);
  return client.callTool({ ...call, arguments: { ...call.arguments, payment_key: key } });
}

/** Matches any result that was charged for. */
export const CHARGED = { _meta: { "tollbar/receipt": { charged_micros: PRICE } } };

/** Matches a tool's result that says `text` and was charged for. */
export function paidResult(text: string) {
  return { content: [{ text }], ...CHARGED };
}
