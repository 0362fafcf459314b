import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { send } from "../support/http";
import { openShop } from "../support/shop";
import { times } from "../support/times";

async function twoBuyers() {
  const shop = await openShop();
  return { ...shop, ada: await shop.newBuyer(), bob: await shop.newBuyer() };
}

test("buyers never meet: overlapping calls that all have the id 1 each get and pay for their own answer", async () => {
  const { fixture, ada, bob } = await twoBuyers();
  const adasSession = await ada.session();
  const adas = times(3, (index) => adasSession.call("echo", { text: `ada ${index}`, held: true }));
  const bobs = times(2, (index) => bob.call("echo", { text: `bob ${index}`, held: true }));
  await fixture.untilRuns(5);
  fixture.release();

  const replies = [...(await adas), ...(await bobs)];
  expect(replies.map(({ said }) => said)).toEqual(["ada 0", "ada 1", "ada 2", "bob 0", "bob 1"]);
  expect(replies.map(({ message }) => message.id)).toEqual([1, 1, 1, 1, 1]);
  expect([await ada.callsCharged(), await bob.callsCharged()]).toEqual([3, 2]);
});

test("buyers never meet: two with the progress token 1 each see only their own progress", async () => {
  const { fixture, ada, bob } = await twoBuyers();
  const calls = Object.entries({ ada, bob }).map(([text, buyer]) =>
    buyer.call("echo", { text, held: true }, { meta: { progressToken: 1 } }),
  );
  await fixture.untilRuns(2);
  fixture.release();

  const progressOf = (message: string) => [1, 2].map((progress) => ({ progressToken: 1, progress, message }));
  expect((await Promise.all(calls)).map(({ progress }) => progress)).toEqual([progressOf("ada"), progressOf("bob")]);
});

test("buyers never meet: a log line from one's call is not relayed to another", async () => {
  const { fixture, ada, bob } = await twoBuyers();
  const bobs = (await bob.session()).call("echo", { held: true }, { meta: { progressToken: 1 } });
  await fixture.untilRuns(1);
  expect((await ada.call("log", { text: "ada's business" })).said).toBe("logged");
  fixture.release();

  expect((await bobs).said).toBe("hello");
  expect((await bobs).text).not.toContain("ada's business");
});

test("buyers never meet: one's idempotency key does not fetch another's stored reply", async () => {
  const { ada, bob } = await twoBuyers();
  const header = { "idempotency-key": "order-1" };
  const adas = await ada.with(header).call("unique");

  expect((await bob.with(header).call("unique")).said).not.toBe(adas.said);
  expect(await bob.callsCharged()).toBe(1);
});

test("buyers never meet: one cannot cancel another's call", async () => {
  const { fixture, ada, bob } = await twoBuyers();
  const adas = (await ada.session()).call("echo", { held: true }, { id: 7 });
  await fixture.untilRuns(1);
  await (await bob.session()).notify("notifications/cancelled", { requestId: 7 });
  fixture.release();

  expect((await adas).said).toBe("hello");
});

test("buyers never meet: one session's payment funds no other session", async () => {
  const { stranger } = await openShop();
  const [payer, other] = [await stranger.session(), await stranger.session()];
  const { payment_url, key } = (await payer.call("echo")).offer;
  await payWithPlayMoney(payment_url);

  expect((await other.call("echo")).offer.key).not.toBe(key);
  expect((await stranger.call("echo")).status).toBe(402);
});

test("buyers never meet: whoever holds a link learns neither the key nor the balance", async () => {
  const { key, paymentUrl } = await (await openShop()).newProspect();
  // One browser looks both times, since each has a recovery code of its own.
  const cookies = (await send(paymentUrl)).headers["set-cookie"] ?? [];
  const cookie = cookies.map((line) => line.split(";")[0]).join("; ");
  const look = async () => {
    const page = await send(paymentUrl, { headers: { cookie } });
    const data = await send(paymentUrl, { headers: { cookie, accept: "application/json" } });
    return [page.text.replace(/<script nonce="\w+">/, "<script>"), data.text];
  };
  const before = await look();
  await payWithPlayMoney(paymentUrl, "7.31");

  expect(await look()).toEqual(before);
  expect([paymentUrl, ...before].join()).not.toContain(key.replace("tb_test_", ""));
});

test("buyers never meet: a server is not published until its owner says whether it remembers", async () => {
  const { tollbar } = await openShop();
  await tollbar.run("publish", "address", "https://tollbar.test", "--port", "0");
  const refused = await tollbar.attempt("publish", "server", "shop");

  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toContain("--remembers");
  expect((await tollbar.server("shop"))?.published).toBe(false);
});
