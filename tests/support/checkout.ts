import { redirectOf, submit } from "./http";

/** Chooses a rail and an amount on the payment page, and gives the address of that checkout. */
export async function openCheckout(paymentUrl: string, rail: string, dollars: string): Promise<string> {
  return redirectOf(await submit(paymentUrl, { rail, amount: dollars }));
}

/** Pays on the test rail, as a person would in a browser. */
export async function payWithPlayMoney(paymentUrl: string, dollars = "5"): Promise<void> {
  redirectOf(await submit(await openCheckout(paymentUrl, "test", dollars), {}));
}
