import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import type { Offer } from "../support/reply";
import { connectSdk1, connectSdk2, STATELESS } from "./connect";
import { ONE_SALE, PAID, PROMPT, RESOURCE, sellEverything } from "./everything";

interface Reader {
  getPrompt(request: typeof PROMPT): Promise<unknown>;
  readResource(request: typeof RESOURCE): Promise<unknown>;
}

const KINDS = [
  ["prompt", (client: Reader) => client.getPrompt(PROMPT)],
  ["resource", (client: Reader) => client.readResource(RESOURCE)],
] as const;

/** Only a tool has a result that can hold an offer, so these come as errors. */
async function payForRefused(request: Promise<unknown>): Promise<Offer> {
  const refusal = await request.catch((error) => error);
  expect(refusal).toMatchObject({ code: 402, message: expect.stringContaining("costs $0.02") });
  const offer = (refusal as { data: Offer }).data;
  await payWithPlayMoney(offer.payment_url);
  return offer;
}

test.for(KINDS)("the TypeScript SDK 1 buys a %s with a plain retry", async ([kind, request]) => {
  const { tollbar, url } = await sellEverything();
  const client = await connectSdk1(url);
  await payForRefused(request(client));

  expect(await request(client)).toMatchObject(PAID[kind]);
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});

test.for(KINDS)(
  "the TypeScript SDK 2 on 2026-07-28 buys a %s with the offer's key as bearer",
  async ([kind, request]) => {
    const { tollbar, url } = await sellEverything();
    const { key } = await payForRefused(request(await connectSdk2(url, STATELESS)));

    expect(await request(await connectSdk2(url, STATELESS, { key }))).toMatchObject(PAID[kind]);
    expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
  },
);
