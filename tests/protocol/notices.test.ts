import { Agent } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { send } from "../support/http";
import { ERAS, speaking } from "../support/revisions";
import { META, STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import { until } from "../support/until";
import { openProtocolShop, type Setup } from "./shop";
import { subscribe, UPDATED, updatedUris } from "./subscribing";

const [MENU, REPORT, SECRET] = ["file:///menu.txt", "file:///report.pdf", "file:///secret.txt"];

const SERVERS: [string, Setup][] = [
  ["of 2025-11-25", {}],
  ["of 2026-07-28", { revision: STATELESS }],
  ["of 2025-11-25 on HTTP", { transport: "http" }],
  ["of 2026-07-28 on HTTP", { revision: STATELESS, transport: "http" }],
];

test.for(SERVERS)(
  "buyers of a server %s hear updates only of what they subscribed to and is on sale",
  async ([, setup]) => {
    const { fixture, stranger, setPrice } = await openProtocolShop({ ...setup, price: "free" });
    await setPrice(SECRET, "hidden");
    const subscribers = await Promise.all(ERAS.map((era) => speaking(era, stranger)));
    const streams = await Promise.all(subscribers.map((client) => subscribe(client, [SECRET, REPORT, MENU])));
    await subscribe(await stranger.session(), ["note://someone-elses"]);
    await setPrice(REPORT, "hidden");
    await stranger.call("touch", { uris: [SECRET, REPORT, "note://someone-elses", MENU] });

    for (const stream of streams) {
      await stream.heard(UPDATED);
      expect(new Set(updatedUris(stream))).toEqual(new Set([MENU]));
    }
    expect(fixture.received().filter((line) => line.includes(SECRET))).toEqual([expect.stringContaining("touch")]);
  },
);

test.for(ERAS)("a buyer of %s hears that a list changed only when what is on sale did", async (era) => {
  const { stranger, setPrice, priceOf } = await openProtocolShop({ price: "free" });
  const stream = await subscribe(await speaking(era, stranger));
  await stranger.call("grow");
  await until("the hidden tool is known", () => priceOf("newcomer"));
  await setPrice("greet", "0.02");
  await setPrice("note://{id}", "hidden");
  await setPrice("newcomer", "free");
  await stream.heard("notifications/tools/list_changed");

  expect(stream.text.match(/\w+(?=\/list_changed)/g)).toEqual(["prompts", "resources", "tools"]);
});

test("subscriptions/listen acknowledges what it grants, tags each notice, and sends nothing else", async () => {
  const { stranger, setPrice } = await openProtocolShop({ price: "free" });
  await setPrice(SECRET, "hidden");
  const notifications = { promptsListChanged: true, resourceSubscriptions: [SECRET, MENU] };
  const stream = await (await speaking(STATELESS, stranger)).stream(
    "subscriptions/listen",
    { notifications },
    { id: "mine" },
  );
  await setPrice("echo", "hidden");
  await setPrice("greet", "hidden");
  await stream.heard("notifications/prompts/list_changed");

  const _meta = { [`${META}subscriptionId`]: "mine" };
  expect(stream.soFar.messages.map(({ params }) => params)).toEqual([
    { _meta, notifications: { promptsListChanged: true, resourceSubscriptions: [MENU] } },
    { _meta },
  ]);
});

test("a session's subscription to something hidden is refused, and one that it gives up falls silent", async () => {
  const { stranger, setPrice } = await openProtocolShop({ price: "free" });
  await setPrice(SECRET, "hidden");
  const session = await stranger.session();
  const stream = await subscribe(session, [REPORT, MENU]);
  expect((await session.request("resources/subscribe", { uri: SECRET })).error?.code).toBe(-32002);

  await session.request("resources/unsubscribe", { uri: REPORT });
  await stranger.call("touch", { uris: [REPORT, MENU] });
  await stream.heard(UPDATED);
  expect(updatedUris(stream)).toEqual([MENU]);
});

test.for(ERAS)("a subscription outlives a crash of a server of %s", async (revision) => {
  const { fixture, stranger } = await openProtocolShop({ revision, price: "free" });
  const stream = await subscribe(await stranger.session(), [MENU]);
  for (const { pid } of fixture.starts()) process.kill(pid, "SIGKILL");
  await until("the server is told again", () => fixture.received().filter((line) => line.includes(MENU)).length > 1);
  await stranger.call("touch", { uris: [MENU] });

  expect((await stream.heard(UPDATED)).params?.uri).toBe(MENU);
});

test("subscriptions that strangers have abandoned leave room for a buyer's, and for a newcomer's", async () => {
  const { stranger, newBuyer } = await openProtocolShop({ price: "free" });
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  // Between them they take all 4,096 that strangers may have.
  await times(64, async (visitor) => {
    const session = await stranger.session();
    for (let note = 0; note < 64; note++) {
      const { error } = await session.request("resources/subscribe", { uri: `note://${visitor}-${note}` }, { agent });
      expect(error).toBeUndefined();
    }
  });
  const buyers = await subscribe(await (await newBuyer()).session(), [MENU]);
  const newcomers = await subscribe(await stranger.session(), [REPORT]);
  await stranger.call("touch", { uris: [MENU, REPORT] });
  await Promise.all([buyers.heard(UPDATED), newcomers.heard(UPDATED)]);

  expect([buyers, newcomers].map(updatedUris)).toEqual([[MENU], [REPORT]]);
});

test("a session that is deleted loses its stream, and takes no more calls", async () => {
  const session = await (await openProtocolShop({ price: "free" })).stranger.session();
  const stream = await session.listen();
  await send(session.url, { method: "DELETE", headers: session.headers });

  await stream.ended();
  expect((await session.call("echo")).status).toBe(404);
});
