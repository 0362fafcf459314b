import { expect, test } from "vitest";
import { AS_JSON, bearer } from "../stripe/support/pages";
import { submit } from "../support/http";
import { Provider, refundOf } from "../support/provider";
import { openShop } from "../support/shop";
import { paidShop } from "./support";

test("an offer to a key with too little credit names the shortfall, and a debt", async () => {
  const { tollbar, newProspect } = await openShop();
  await tollbar.run("price", "set", "shop", "unique", "0.75");
  const [provider, buyer] = [await Provider.connect(tollbar), await newProspect()];
  const payment = await provider.pay(buyer.paymentUrl, "0.10");

  const short = await buyer.call("unique");
  expect(short.error?.message).toMatch(/^unique costs \$0\.75\. You have \$0\.10, which is \$0\.65 short\. Pay at /);
  expect(short.offer).toMatchObject({ price_micros: 750_000, balance_micros: 100_000, shortfall_micros: 650_000 });

  await buyer.call("echo");
  await provider.report(refundOf(payment, 100_000));
  const owing = await buyer.call("unique");
  expect(owing.error?.message).toContain("You owe $0.01 after a refund or dispute, so you are $0.76 short.");
  expect(owing.offer).toMatchObject({ balance_micros: -10_000, shortfall_micros: 760_000 });
});

test("only a caller whose client has no key is told how to keep credit for every chat", async () => {
  const { tollbar, stranger, newProspect } = await openShop();
  const signInUrl = `${tollbar.origin}/connect/shop`;

  const { error } = await stranger.call("echo");
  expect(error?.message).toContain(`To keep credit for every chat, connect to ${signInUrl} instead.`);
  expect((await (await newProspect()).call("echo")).text).not.toContain(signInUrl);
});

test("a call that passes a buyer's own cap is told whose cap it is, and where to change it", async () => {
  const { tollbar, first, accountUrl } = await paidShop();
  await tollbar.run("price", "set", "shop", "unique", "0.75");
  await submit(
    accountUrl,
    { action: "set_caps", per_day: "0.01", per_call: "0.50" },
    { ...AS_JSON, ...bearer(first.key) },
  );

  const dear = await first.call("unique");
  expect(dear).toMatchObject({ status: 412, error: { data: { price_micros: 750_000 } } });
  expect(dear.error?.message).toContain(`your own cap of $0.50 a call, which you can change at ${accountUrl}.`);
  await first.call("echo");
  const second = await first.call("echo");
  expect(second.status).toBe(429);
  expect(second.error?.message).toContain(`your own cap of $0.01 a day, which you can change at ${accountUrl}.`);
});

test("a chat whose credit has gone to another is told so, until it next pays for a call", async () => {
  const { tollbar, person, newChat } = await paidShop();
  await tollbar.run("price", "set", "shop", "unique", "2");
  const chat = await newChat();
  await person.post(chat.paymentUrl, { action: "take_back" });
  await tollbar.restart();
  expect((await chat.call("echo")).error?.message).toContain("has been moved to another chat or account.");

  await person.useCredit(chat.paymentUrl);
  await chat.call("echo");
  expect((await chat.call("unique")).error?.message).toContain("which is $1.01 short. Pay at");
});
