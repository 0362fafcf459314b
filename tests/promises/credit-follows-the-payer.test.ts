import { expect, test } from "vitest";
import { DOLLAR, Payer, paidShop } from "../credit/support";
import { bearer } from "../stripe/support/pages";
import { refundOf } from "../support/provider";
import { PRICE } from "../support/shop";

test("a new chat gets a dollar of what an earlier one left, however often the button is pressed", async () => {
  const { tollbar, person, first, newProspect, balances } = await paidShop();
  const chat = await newProspect();
  await Promise.all([1, 2, 3].map(() => person.useCredit(chat.paymentUrl)));
  await tollbar.restart();
  await person.useCredit(chat.paymentUrl);

  expect(await balances(first, chat)).toEqual([4 * DOLLAR, DOLLAR]);
  expect((await chat.call("echo")).receipt?.balance_micros).toBe(DOLLAR - PRICE);
  await tollbar.run("audit");
});

test("one recovery code gathers all that a person paid, from every chat", async () => {
  const { tollbar, person, first, newChat, newProspect, balances, recover } = await paidShop();
  const code = await person.recoveryCode();
  const [second, third] = [await newChat(), await newProspect()];
  await second.call("echo");
  await person.pay(third.paymentUrl, "2");

  expect(await person.recoveryCode()).toBe(code);
  expect(await balances(await recover(code), first, second, third)).toEqual([7 * DOLLAR - PRICE, 0, 0, 0]);
  await tollbar.run("audit");
});

test("someone who pays another's link can move only that payment", async () => {
  const { provider, first, newProspect, balances } = await paidShop();
  const [other, theirs] = [new Payer(provider), await newProspect()];
  await other.useCredit(theirs.paymentUrl);
  expect(await balances(first, theirs)).toEqual([5 * DOLLAR, 0]);

  const payment = await other.pay(first.paymentUrl, "0.30");
  await other.useCredit(theirs.paymentUrl);
  expect(await balances(first, theirs)).toEqual([5 * DOLLAR, 300_000]);

  await theirs.call("echo");
  await provider.report(refundOf(payment, 300_000));
  expect(await balances(first, theirs)).toEqual([5 * DOLLAR, -PRICE]);
});

test("a refund follows credit into every chat", async () => {
  const { tollbar, provider, payment, first, newChat, balances } = await paidShop();
  const chats = [first, await newChat(), await newChat()] as const;
  await chats[1].call("echo");

  await provider.report(refundOf(payment, 5 * DOLLAR - PRICE));
  expect(await balances(...chats)).toEqual([0, 0, 0]);
  await provider.report(refundOf(payment, PRICE));
  expect(await balances(...chats)).toEqual([0, -PRICE, 0]);
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 0 });
  await tollbar.run("audit");
});

test("moving credit about mints no allowance, and escapes no cap or block", async () => {
  const { tollbar, first, newChat, accountOf } = await paidShop();
  const [second, third] = [await newChat(), await newChat()];
  const { buyer } = await accountOf(first);
  await tollbar.run("price", "set", "shop", "unique", "0.01", "--free-per-day", "1");

  expect((await second.call("unique")).receipt).toBeUndefined();
  for (const chat of [first, third]) expect((await chat.call("unique")).receipt?.charged_micros).toBe(PRICE);

  await tollbar.run("buyer", "set", buyer, "--daily-cap", "0.02");
  expect((await second.call("echo")).error?.message).toContain("$0.02 a day, which only the seller can change");
  await tollbar.run("buyer", "block", buyer);
  expect((await third.call("echo")).status).toBe(403);
});

test("a key whose credit was taken back has a stranger's allowance, and none of the payer's", async () => {
  const { tollbar, stranger, person, first, newChat } = await paidShop();
  const chats = [await newChat(), await newChat()] as const;
  for (const chat of chats) await person.post(chat.paymentUrl, { action: "take_back" });
  await tollbar.run("price", "set", "shop", "unique", "0.01", "--free-per-day", "1");

  expect((await chats[0].call("unique")).status).toBe(200);
  for (const caller of [chats[1], stranger]) expect((await caller.call("unique")).status).toBe(402);
  expect(await first.call("unique")).toMatchObject({ status: 200, receipt: undefined });
});

test("credit that a person has brought to their own account is never taken back to the key that they paid for", async () => {
  const { person, first, accountUrl, newChat, newProspect, balances } = await paidShop();
  const own = await newProspect();
  await person.post(accountUrl, { action: "use_credit" }, bearer(own.key));
  const chat = await newChat();
  expect(await balances(first, own, chat)).toEqual([0, 4 * DOLLAR, DOLLAR]);

  await person.post(accountUrl, { action: "take_back" });
  expect(await balances(first, own, chat)).toEqual([0, 5 * DOLLAR, 0]);
});
