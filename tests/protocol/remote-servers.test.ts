import { describe, expect, test } from "vitest";
import { takePort } from "../support/ports";
import { isAlive, untilEnded } from "../support/processes";
import { type Manner, ProtocolFixture } from "../support/protocol-fixture";
import { customersOf, PRICE } from "../support/shop";
import { STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { openProtocolShop } from "./shop";

const TOKEN = "sk-owners-own-0123456789";
const SECRET_HEADER = ["--header", `Authorization: Bearer ${TOKEN}`];

const SESSIONS: [string, Manner] = ["Streamable HTTP", { transport: "http" }];
const PLAIN_JSON: [string, Manner] = ["plain JSON", { transport: "http", quirks: ["plain-json", "no-stream"] }];
const NO_SESSIONS: [string, Manner] = ["stateless HTTP", { transport: "http", revision: STATELESS }];
const OLD_SSE: [string, Manner] = ["HTTP+SSE", { transport: "sse", revision: "2024-11-05" }];
const TRANSPORTS = [SESSIONS, PLAIN_JSON, NO_SESSIONS, OLD_SSE];

async function remote(tollbar: Tollbar, name: string, manner: Manner = { transport: "http" }) {
  const fixture = new ProtocolFixture(tollbar.folder(name), manner);
  await fixture.listen();
  return fixture;
}

describe("secret headers", () => {
  test.for([SESSIONS, NO_SESSIONS, OLD_SSE])(
    "go with every request over %s, and a buyer's never do",
    async ([, manner]) => {
      const { fixture, newBuyer } = await openProtocolShop({ ...manner, flags: SECRET_HEADER });
      const buyer = await newBuyer();
      expect((await buyer.with({ cookie: "buyers-own" }).call("echo")).said).toBe("hello");

      const requests = fixture.httpRequests();
      expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
      expect(JSON.stringify(requests)).not.toMatch(/buyers-own|tb_test_/);
    },
  );

  test("appear in no listing, log, error or feed, even when the server repeats them", async () => {
    const { tollbar, newBuyer } = await openProtocolShop({ transport: "http", flags: SECRET_HEADER });
    const session = await (await newBuyer()).session();
    await session.request("logging/setLevel", { level: "debug" });
    const reply = await session.call("blab");
    expect([reply.logs[0], reply.error?.message]).toEqual(Array(2).fill(expect.stringContaining("has expired")));

    expect.soft(reply.logs.join(), "the buyer's log").not.toContain(TOKEN);
    expect.soft(reply.error?.message, "the buyer's error").not.toContain(TOKEN);
    for (const command of ["server list", "server logs shop", "price list shop", "feed --once"]) {
      expect.soft(await tollbar.run("--json", ...command.split(" ")), command).not.toContain(TOKEN);
    }
    expect(tollbar.owner.stdout + tollbar.owner.stderr).not.toContain(TOKEN);
  });

  test("follow a redirect within the origin, and none to another", async () => {
    const tollbar = Tollbar.forTest();
    const [near, far] = await Promise.all([remote(tollbar, "near"), remote(tollbar, "far")]);
    const add = (to: string) =>
      tollbar.attempt("server", "add", "moved", "--url", near.url(`/moved?to=${to}`), ...SECRET_HEADER);

    expect(await add(far.url())).toMatchObject({ code: 1, stderr: expect.stringContaining("307") });
    expect(far.httpRequests()).toEqual([]);
    expect((await add("/mcp")).code).toBe(0);
  });

  test("do not go to another origin that an HTTP+SSE stream names", async () => {
    const tollbar = Tollbar.forTest();
    const [near, far] = await Promise.all([remote(tollbar, "near", OLD_SSE[1]), remote(tollbar, "far")]);
    const url = near.url(`/mcp?endpoint=${far.url()}`);

    expect((await tollbar.attempt("server", "add", "moved", "--url", url, ...SECRET_HEADER)).code).toBe(1);
    expect(far.httpRequests()).toEqual([]);
  });
});

describe("reconnecting", () => {
  /** Each of many calls at once runs once, and is charged once. */
  async function expectNothingAmiss(
    { fixture, newBuyer }: Awaited<ReturnType<typeof openProtocolShop>>,
    upset: () => Promise<void>,
  ) {
    const [buyer, texts] = [await newBuyer(), Array.from("abcdefghijkl")];
    await buyer.call("echo");
    await upset();
    const replies = await times(texts.length, (index) => buyer.call("echo", { text: texts[index] }));

    expect(replies.map(({ said, error }) => said ?? error)).toEqual(texts);
    expect(fixture.runs()).toHaveLength(1 + texts.length);
    expect(await buyer.callsCharged()).toBe(1 + texts.length);
  }

  test.for(TRANSPORTS)("buyers do not notice that a server on %s has restarted", async ([, manner]) => {
    const shop = await openProtocolShop(manner);
    await expectNothingAmiss(shop, async () => {
      await shop.fixture.kill();
      await shop.fixture.listen();
    });
  });

  test.for<[string, Manner]>([
    SESSIONS,
    OLD_SSE,
    ["HTTP that says 400 for it", { transport: "http", quirks: ["400-for-lost-session"] }],
  ])("buyers do not notice a lost session over %s", async ([, manner]) => {
    const shop = await openProtocolShop(manner);
    await expectNothingAmiss(shop, () => shop.fixture.forgetSessions());
  });

  test("a buyer does not notice that every session of an exclusive pool was lost", async () => {
    const { fixture, newBuyer } = await openProtocolShop({ transport: "http", flags: ["--isolation", "exclusive"] });
    const buyer = await newBuyer();
    const fillingThePool = times(4, () => buyer.call("echo", { held: true }));
    await fixture.untilRuns(4);
    fixture.release();
    await fillingThePool;
    await fixture.forgetSessions();
    const { said, error } = await buyer.call("echo");

    expect(said ?? error).toBe("hello");
  });

  test.for([SESSIONS, OLD_SSE])(
    "a call under way on a lost session over %s does not wait for its timeout",
    async ([, manner]) => {
      const { fixture, newBuyer } = await openProtocolShop({ ...manner, flags: ["--timeout", "10"] });
      const buyer = await newBuyer();
      const underWay = buyer.call("echo", { held: true });
      await fixture.untilRuns(1);
      await fixture.forgetSessions();
      await buyer.call("unique");
      fixture.release();
      const { said, error } = await underWay;

      expect(said ?? error?.message).toMatch(/hello|disconnected/);
      expect(fixture.runs()).toHaveLength(2);
    },
  );

  test("a call that comes while the server is down waits for it", async () => {
    const { tollbar, fixture, newBuyer } = await openProtocolShop(PLAIN_JSON[1]);
    const buyer = await newBuyer();
    await fixture.kill();
    const calling = buyer.call("echo");
    await until("Tollbar misses the server", async () => (await tollbar.server("shop"))?.state !== "running");
    await fixture.listen();

    expect((await calling).receipt?.charged_micros).toBe(PRICE);
  });

  test.for(TRANSPORTS)(
    "a call whose connection broke over %s is not sent again, and costs nothing",
    async ([, manner]) => {
      const { fixture, newBuyer } = await openProtocolShop(manner);
      const buyer = await newBuyer();

      expect((await buyer.call("sever")).error?.message).toContain("Nothing was charged");
      expect((await buyer.call("echo")).said).toBe("hello");
      expect(fixture.runs().map(({ name }) => name)).toEqual(["sever", "echo"]);
      expect(await buyer.callsCharged()).toBe(1);
    },
  );

  test("a call that gets a 400 which mentions a session is not sent again", async () => {
    const { fixture, newBuyer } = await openProtocolShop({ transport: "http", quirks: ["400-for-calls"] });
    const buyer = await newBuyer();

    expect((await buyer.call("echo")).error?.message).toContain("session 7 is fully booked");
    expect(fixture.httpRequests().filter(({ body }) => body.includes("tools/call"))).toHaveLength(1);
    expect(await buyer.callsCharged()).toBe(0);
  });

  test("a stream that the server closes in mid-call is resumed, and the call runs once", async () => {
    const { fixture, newBuyer } = await openProtocolShop({ transport: "http" });
    const reply = await (await newBuyer()).call("interrupt");

    expect([reply.said, reply.receipt?.charged_micros]).toEqual(["resumed", PRICE]);
    expect(fixture.runs()).toHaveLength(1);
  });
});

test.for([SESSIONS, PLAIN_JSON, OLD_SSE])("a result over 64 MiB fails alone over %s", async ([, manner]) => {
  const { fixture, newBuyer } = await openProtocolShop(manner);
  const buyer = await newBuyer();
  const bystander = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);

  expect((await buyer.call("large", { bytes: 65 << 20 })).error?.message).toContain("64 MiB");
  fixture.release();
  expect((await bystander).said).toBe("hello");
  expect(await buyer.callsCharged()).toBe(1);
});

test("a server that cannot be connected to is not saved, and the error says why", async () => {
  const tollbar = Tollbar.forTest();
  const [fixture, taken] = await Promise.all([remote(tollbar, "remote"), takePort(), tollbar.serve()]);
  const gone = await remote(tollbar, "gone");
  await gone.kill();
  const launchedOn = ["--", ...fixture.command, `--port=${taken.port}`];
  for (const [url, cause, command = []] of [
    [fixture.url("/wrong"), /404.*path/s],
    [fixture.url("/locked"), /401.*header/s],
    [fixture.url("/page"), /does not speak MCP.*URL/s],
    [gone.url(`/mcp?token=${TOKEN}`), /cannot be reached.*refused/s],
    ["ws://127.0.0.1/mcp", /not an http or https URL/],
    [`http://127.0.0.1:${taken.port}/mcp`, new RegExp(`${taken.port} is already in use`), launchedOn],
  ] as [string, RegExp, string[]?][]) {
    const { code, stderr } = await tollbar.attempt("server", "add", "lost", "--url", url, ...SECRET_HEADER, ...command);

    expect.soft({ code, stderr }, url).toEqual({ code: 1, stderr: expect.stringMatching(cause) });
    expect.soft(stderr, url).not.toContain(TOKEN);
  }

  expect(await tollbar.json("server", "list")).toEqual([]);
});

test.for(["SIGTERM", "SIGKILL"] as const)(
  "a launched server on a port is sold, and ends on %s to Tollbar",
  async (signal) => {
    const tollbar = Tollbar.forTest();
    const fixture = new ProtocolFixture(tollbar.folder("shop"), { transport: "http" });
    await tollbar.serve();
    await tollbar.run(
      "server",
      "add",
      "shop",
      "--url",
      "http://127.0.0.1:{port}/mcp",
      "--",
      ...fixture.command,
      "--port={port}",
    );
    await tollbar.run("price", "set", "shop", "echo", "free");
    const pids = fixture.starts().map(({ pid }) => pid);
    expect((await customersOf(tollbar, "shop").stranger.call("echo")).said).toBe("hello");
    expect(pids.map(isAlive)).toEqual([true]);

    await tollbar.owner.end(signal);
    await untilEnded(pids);
  },
);
