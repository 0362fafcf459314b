import { beforeAll, describe, expect, test } from "vitest";
import { openProtocolShop } from "../protocol/shop";
import { AS_JSON } from "../stripe/support/pages";
import type { Caller } from "../support/caller";
import { payWithPlayMoney } from "../support/checkout";
import { sharedGateway } from "../support/gateway";
import { type Response, send, submit } from "../support/http";
import { OldSseCaller } from "../support/old-sse-caller";
import { Provider } from "../support/provider";
import { REVISIONS, speaking } from "../support/revisions";
import { addSearchShop, type SearchShop } from "../support/search-shop";
import { StatelessCaller } from "../support/stateless-caller";
import { throughTunnel } from "../support/tunnel";

const gateway = sharedGateway();

/** The names, descriptions and prices of what the fixture offers, its own name, and any link or key. */
const ANYTHING_OF_ITS_OWN = /search|summarize|Finds things|listed|price|\/pay\/|tb_(test|live)_/;

const REQUESTS: [string, object?][] = [
  ["ping"],
  ["server/discover"],
  ["tools/list"],
  ["prompts/list"],
  ["resources/list"],
  ["resources/templates/list"],
  ["tools/call", { name: "search", arguments: {} }],
  ["tools/call", { name: "absent" }],
  ["prompts/get", { name: "summarize", arguments: { style: "brief" } }],
  ["resources/read", { uri: "file:///menu.txt" }],
  ["resources/subscribe", { uri: "file:///menu.txt" }],
  ["subscriptions/listen", { notifications: { toolsListChanged: true } }],
  ["logging/setLevel", { level: "debug" }],
  ["completion/complete", { ref: { type: "ref/prompt", name: "summarize" }, argument: { name: "style", value: "" } }],
];

function expectNothing({ status, text, headers }: Response, statuses: number[], what: string): void {
  expect.soft(statuses, what).toContain(status);
  expect.soft(text, what).not.toMatch(ANYTHING_OF_ITS_OWN);
  expect.soft(headers, what).not.toHaveProperty("mcp-session-id");
}

describe.for(["local", "public"])("on the %s listener, a private server", (listener) => {
  let shop: SearchShop;
  let stranger: Caller;

  beforeAll(async () => {
    shop = await addSearchShop(gateway(), { flags: ["--private"] });
    await gateway().run("price", "set", shop.name, "--all", "free");
    await shop.setPrice("0.01", "--free-per-day", "5");
    await Provider.connect(gateway(), ["--live"]);
    await gateway().run("server", "mode", shop.name, "live");
    stranger = listener === "local" ? shop.stranger : await throughTunnel(gateway(), shop.name);
  });

  test("answers no method for a stranger, at any address or in any revision", async () => {
    const before = shop.fixture.received();
    for (const url of [stranger.url, `${stranger.url}/`, `${stranger.url}/402`]) {
      const bare = stranger.at(url);
      for (const revision of REVISIONS.slice(0, -1)) expectNothing(await bare.initialize(revision), [401], revision);
      for (const caller of [bare, bare.with({ "mcp-protocol-version": "2025-11-25" }), new StatelessCaller(bare)]) {
        for (const [method, params] of REQUESTS) expectNothing(await caller.request(method, params), [401], method);
      }
    }

    expect(shop.fixture.received()).toEqual(before);
  });

  test("opens no stream for a stranger", async () => {
    for (const url of [stranger.url, `${stranger.url}/sse`]) {
      const stream = await stranger.at(url).listen();
      expect([401, 405]).toContain(stream.status);
      expectNothing(await stream.ended(), [401, 405], url);
    }
    expectNothing(await stranger.at(`${stranger.url}/messages`).request("tools/list"), [400, 401, 404], "messages");
  });

  test("has no storefront, and sells no key there", async () => {
    const [url, { headers }] = [new URL(`/s/${shop.name}`, stranger.url).href, stranger];

    expectNothing(await send(url, { headers }), [404], "page");
    expectNothing(await send(url, { headers: { ...headers, ...AS_JSON } }), [404], "JSON");
    expectNothing(await submit(url, { rail: "custom", amount: "5" }, headers), [404], "checkout");
  });

  test("shows a key for other servers nothing, and its own keys everything", async () => {
    const outsider = await gateway().createKey("Outsider", "--live", "--discount", "free");
    const insider = await gateway().createKey("Team", "--live", "--discount", "free", "--server", shop.name);

    expectNothing(await stranger.withKey(outsider.key).request("tools/list"), [403], "outsider");
    for (const revision of REVISIONS.slice(1)) {
      const colleague = await speaking(revision, stranger.withKey(insider.key));
      expect(await colleague.toolNames()).toContain("search");
      expect((await colleague.call("search")).said).toBe("found");
    }
  });
});

test("a server that turns private closes to the sessions, streams, keys and links from before", async () => {
  const { tollbar, stranger, newProspect } = await openProtocolShop();
  const [session, oldStream] = [await stranger.session(), await OldSseCaller.connect(stranger)];
  const [paid, unpaid] = [await newProspect(), await newProspect()];
  await payWithPlayMoney(paid.paymentUrl);
  await tollbar.run("server", "set", "shop", "--private", "true");

  for (const caller of [session, paid, unpaid]) {
    const { error, text } = await caller.request("tools/list");
    expect([error?.code, text.includes("echo")]).toEqual([401, false]);
  }
  await oldStream.events.ended();
  const page = await send(unpaid.paymentUrl, { headers: AS_JSON });
  expect([page.status, page.text.includes("echo")]).toEqual([410, false]);
});
