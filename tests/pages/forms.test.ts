// The pages' forms as programs use them, and with bad input.

import { expect, test } from "vitest";
import type { BuyerView } from "../../ui/src/api/generated";
import { App } from "../sign-in/support/app";
import { AS_JSON, bearer, cookieFrom, read } from "../stripe/support/pages";
import { stripeShop } from "../stripe/support/shop";
import { Clock, MINUTE } from "../support/clock";
import { redirectOf, send, submit } from "../support/http";
import { Provider } from "../support/provider";
import { addShop, openShop } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { Visitor } from "./support/visitor";

const USE_CREDIT = { action: "use_credit" };

/** A shop at which one visitor has paid $5 for an agent. */
async function shopWithPayer(tollbar = Tollbar.forTest()) {
  const shop = await openShop({ tollbar });
  const [payer, agent] = [new Visitor(), await shop.newProspect()];
  const cookie = cookieFrom(await payer.visit(agent.paymentUrl));
  await payer.pay(agent.paymentUrl);
  const account = `${tollbar.origin}/account`;
  const balanceOf = async (key: string) => (await read(account, bearer(key))).balance_micros;
  return { ...shop, payer, cookie, agent, account, balanceOf };
}

test("use_credit moves a dollar or one call's price, once, whatever the form claims", async () => {
  const { tollbar, payer, cookie, newProspect, balanceOf } = await shopWithPayer();
  const [cheap, greedy] = [await newProspect(), await newProspect()];
  expect(await read(cheap.paymentUrl, cookie)).toMatchObject({ unspent_micros: 5e6, use_credit_micros: 1e6 });
  const answers = await times(4, () => payer.post(cheap.paymentUrl, USE_CREDIT));
  expect(answers.map(({ text }) => JSON.parse(text))).toEqual(Array(4).fill({ moved_micros: 1e6 }));
  await payer.post(greedy.paymentUrl, { ...USE_CREDIT, shown_amount: "4", amount: "4" });
  await tollbar.run("price", "set", "shop", "echo", "2.50");
  const dear = await newProspect();
  await payer.post(dear.paymentUrl, USE_CREDIT);

  expect(await Promise.all([cheap.key, greedy.key, dear.key].map(balanceOf))).toEqual([1e6, 1e6, 2.5e6]);
});

test("each of one payer's play payments counts", async () => {
  const { payer, agent, balanceOf } = await shopWithPayer();
  await payer.pay(agent.paymentUrl);

  expect(await balanceOf(agent.key)).toBe(10e6);
});

test("no credit moves for another browser, for another site's form, or to a server that is stopped", async () => {
  const { tollbar, payer, newProspect, balanceOf } = await shopWithPayer();
  const { key, paymentUrl } = await newProspect();
  expect((await new Visitor().post(paymentUrl, USE_CREDIT)).status).toBe(409);
  for (const origin of ["https://elsewhere.test", "http://127.0.0.1:9"]) {
    expect((await payer.post(paymentUrl, USE_CREDIT, { origin })).status).toBe(403);
  }
  await tollbar.run("server", "stop", "shop");
  expect((await payer.post(paymentUrl, USE_CREDIT)).status).toBe(503);

  expect(await balanceOf(key)).toBe(0);
});

test("a link's query chooses neither the payer nor the action", async () => {
  const { tollbar, payer, cookie, agent, account, newProspect, balanceOf } = await shopWithPayer();
  const { key, paymentUrl } = await newProspect();
  const { recovery_code: code } = await read(paymentUrl, cookie);
  const query = `?recovery_code=${code}&code=${code}`;
  for (const url of [paymentUrl, `${tollbar.origin}/s/shop`, account]) {
    expect((await read(url + query, bearer(agent.key))).recovery_code).not.toBe(code);
  }

  const form = { rail: "test", amount: "5" };
  const pressed = await payer.post(`${paymentUrl}?action=use_credit`, form, { origin: tollbar.origin });
  expect(redirectOf(pressed)).toContain("/checkout/test");
  expect(await balanceOf(key)).toBe(0);
});

test("play money is not offered at a live link, even under the live cookie's name", async () => {
  const { tollbar, cookie } = await shopWithPayer();
  const live = await addShop(tollbar, "live");
  await tollbar.run("server", "mode", "live", "live");
  const { paymentUrl } = await live.newProspect();
  const both = { cookie: `${cookie.cookie}; ${cookie.cookie?.replace("test", "live")}` };

  expect((await submit(paymentUrl, USE_CREDIT, both)).status).toBe(409);
  expect(await read(paymentUrl, both)).toMatchObject({ unspent_micros: 0 });
});

test("a client without cookies is covered by the code that it sends back", async () => {
  const { tollbar, newProspect } = await openShop();
  const { paymentUrl } = await newProspect();
  const { recovery_code } = await read(paymentUrl);
  await submit(redirectOf(await submit(paymentUrl, { rail: "test", amount: "5", recovery_code })), {});

  const recovered = await submit(`${tollbar.origin}/account`, { action: "recover", code: recovery_code }, AS_JSON);
  expect(JSON.parse(recovered.text)).toMatchObject({ balance_micros: 5e6 });
});

test("replacing a recovered key shuts out whoever has the code, from that credit and from later payments", async () => {
  const { payer, cookie, agent, account, newProspect, balanceOf } = await shopWithPayer();
  const { recovery_code: code } = await read(agent.paymentUrl, cookie);
  const [early, late, { paymentUrl }] = [new Visitor(), new Visitor(), await newProspect()];
  expect((await early.post(account, { action: "adopt", code })).status).toBe(200);
  const recovered = JSON.parse((await payer.post(account, { action: "recover", code })).text).key;
  const { key } = JSON.parse((await payer.post(account, { action: "new_key" }, bearer(recovered))).text);
  await payer.pay(agent.paymentUrl);

  await late.post(paymentUrl, { rail: "test", amount: "5", recovery_code: code });
  for (const other of [early, late]) {
    expect((await other.post(paymentUrl, USE_CREDIT)).status).toBe(409);
    for (const action of ["recover", "adopt"]) expect((await other.post(account, { action, code })).status).toBe(409);
  }
  expect([await balanceOf(key), await balanceOf(agent.key)]).toEqual([5e6, 5e6]);
  const newCode = (await payer.visit(account)).text.match(/tb_recovery_[\w-]+/)?.[0] ?? "";
  expect(JSON.parse((await late.post(account, { action: "recover", code: newCode })).text).balance_micros).toBe(5e6);
});

test("entering someone else's recovery code gives them nothing that this browser pays later", async () => {
  const { cookie, agent, account, newProspect, balanceOf } = await shopWithPayer();
  const { recovery_code: code } = await read(agent.paymentUrl, cookie);
  const [visitor, own] = [new Visitor(), await newProspect()];
  expect((await visitor.post(account, { action: "recover", code })).status).toBe(200);
  await visitor.pay(own.paymentUrl);

  await new Visitor().post(account, { action: "recover", code });
  expect(await balanceOf(own.key)).toBe(5e6);
  expect((await visitor.post(account, { action: "adopt", code })).text).toContain("credit of its own");
});

test("a cookie from another key's replacement does not choose the new key", async () => {
  const { account, newBuyer } = await shopWithPayer();
  const [one, other] = [(await newBuyer()).issued, (await newBuyer()).issued];
  const draft = await submit(account, { action: "new_key" }, { accept: "text/html", ...bearer(one.key) });
  const cookie = cookieFrom(draft).cookie?.replace(one.key_id, other.key_id) ?? "";
  expect([cookie, draft.text]).toEqual([expect.stringContaining(other.key_id), expect.stringContaining("tb_test_")]);

  const replaced = await submit(account, { action: "new_key" }, { ...AS_JSON, ...bearer(other.key), cookie });
  expect(replaced.status).toBe(200);
  expect(draft.text).not.toContain(JSON.parse(replaced.text).key);
});

test("credit that was moved to a key of the browser's own has no button to take it back", async () => {
  const { payer, account, newProspect } = await shopWithPayer();
  const [own, second, chat] = [await newProspect(), await newProspect(), await newProspect()];
  const buttons = async () => (await payer.visit(account)).text.match(/Take back \$[\d.]+/g);
  await payer.post(account, { action: "sign_in", key: own.key });
  await payer.post(account, USE_CREDIT);
  expect(await buttons()).toBeNull();

  await payer.post(account, { action: "sign_in", key: second.key });
  await payer.post(chat.paymentUrl, USE_CREDIT);
  expect(await buttons()).toEqual(["Take back $1.00"]);
});

test("signing out forgets the payer, whose code still brings the credit back", async () => {
  const { payer, cookie, agent, account, newProspect } = await shopWithPayer();
  const { recovery_code: code } = await read(agent.paymentUrl, cookie);
  await payer.post(account, { action: "sign_in", key: agent.key });
  expect((await payer.visit(account)).text).toContain("save your recovery code first");
  await payer.post(account, { action: "sign_out" });

  expect((await payer.visit(account)).text).not.toContain(code);
  expect((await payer.post((await newProspect()).paymentUrl, USE_CREDIT)).status).toBe(409);
  expect(JSON.parse((await payer.post(account, { action: "recover", code })).text).balance_micros).toBe(5e6);
});

test("a custom provider's failure shows on the return page, and a later payment still counts", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const checkout = redirectOf(await submit((await newProspect()).paymentUrl, { rail: "custom", amount: "5" }));
  const { reference, return_url = "" } = Object.fromEntries(new URL(checkout).searchParams);
  expect(await read(return_url)).toMatchObject({ status: "waiting" });
  expect(await provider.report({ type: "payment.failed", data: { reference } })).toBe(200);
  expect(await read(return_url)).toMatchObject({ status: "failed" });

  const data = { payment_id: "p1", reference, amount_micros: 5e6, currency: "USD" };
  await provider.report({ type: "payment.succeeded", data });
  expect(await read(return_url)).toMatchObject({ status: "credited" });
});

test("after a restart, a failed checkout is still failed and a pending one still pending", async () => {
  const { tollbar, stripe, atCheckout } = await stripeShop();
  const sessions = [(await atCheckout()).session, (await atCheckout()).session] as const;
  for (const session of sessions) stripe.payByBank(session);
  stripe.bounce(sessions[0]);
  await stripe.flush();
  await tollbar.restart();

  const pages = await Promise.all(sessions.map(({ success_url }) => read(`${success_url}`)));
  expect(pages.map(({ status }) => status)).toEqual(["failed", "waiting"]);
});

test("a long history adds up too, with one sum for what is earlier", async () => {
  const { agent, account } = await shopWithPayer();
  for (let round = 0; round < 11; round++) await times(10, () => agent.call("echo"));
  const { history, earlier_micros, balance_micros } = await read(account, bearer(agent.key));

  const shown = history.reduce((sum: number, line: { amount_micros: number }) => sum + line.amount_micros, 0);
  expect([history.length, shown + earlier_micros, balance_micros]).toEqual([100, 3.9e6, 3.9e6]);
});

test("a pairing code ends after ten minutes or with its key, and wrong ones are limited", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { agent, payer, account } = await shopWithPayer(tollbar);
  const newCode = async (): Promise<string> =>
    JSON.parse((await payer.post(account, { action: "pair" }, bearer(agent.key))).text).pairing_code;
  const enter = async (key: string) => (await submit(account, { action: "sign_in", key }, AS_JSON)).status;

  const late = await newCode();
  clock.advance(11 * MINUTE);
  expect(await enter(late)).toBe(401);

  const guarded = await newCode();
  expect(await times(9, () => enter("0000-0000-0000"))).toEqual(Array(9).fill(401));
  expect([await enter(guarded), await enter(agent.key)]).toEqual([429, 303]);

  clock.advance(11 * MINUTE);
  const once = await newCode();
  expect((await times(2, () => enter(once))).sort()).toEqual([303, 401]);
  const orphan = await newCode();
  await payer.post(account, { action: "new_key" }, bearer(agent.key));
  expect(await enter(orphan)).toBe(401);
});

test("a pairing code signs an app in, which the account lists and only its own key can end", async () => {
  const { tollbar, agent, payer, account, newBuyer } = await shopWithPayer();
  const own = bearer(agent.key);
  const { pairing_code } = JSON.parse((await payer.post(account, { action: "pair" }, own)).text);
  const app = await App.at(`${tollbar.origin}/connect/shop`);
  const tokens = await app.signIn(undefined, { key: pairing_code });
  expect((await app.caller(tokens).call("echo")).receipt?.balance_micros).toBe(4_990_000);
  const [connection] = (await read(account, own)).connections;
  expect(connection).toMatchObject({ name: "Notes (app.example)", server: "shop" });
  expect((await send(account, { headers: own })).text).toMatch(/Notes \(app\.example\).*Last used.*Disconnect/s);

  const form = { action: "disconnect", connection: connection.id };
  await submit(account, form, bearer((await newBuyer()).issued.key));
  expect(await app.statusWith(tokens)).toBe(200);
  await times(2, () => submit(account, form, own));
  expect([await app.statusWith(tokens), (await read(account, own)).connections]).toEqual([401, []]);
});

test("a paid test checkout, and the return page of a buyer who was blocked since, say so", async () => {
  const { tollbar, newProspect } = await openShop();
  const payer = new Visitor();
  const checkout = redirectOf(await payer.post((await newProspect()).paymentUrl, { rail: "test", amount: "5" }));
  const returnUrl = redirectOf(await payer.post(checkout, {}));
  expect((await payer.visit(checkout)).text).toContain("It is paid");

  const [buyer] = await tollbar.json<BuyerView[]>("buyer", "list");
  await tollbar.run("buyer", "block", `${buyer?.id}`);
  expect((await payer.visit(returnUrl)).text).toContain("has blocked this buyer");
});
