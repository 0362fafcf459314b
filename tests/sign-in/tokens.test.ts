import { expect, test } from "vitest";
import { backUp, damageTable, restore, takeOver, testLedger } from "../backups/support";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR, MINUTE } from "../support/clock";
import { filesHolding, onLedgers } from "../support/data-folder";
import { addShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { times } from "../support/times";
import { until } from "../support/until";
import { App, CALLBACK, errorOf, jsonOf, type Tokens } from "./support/app";
import { Person } from "./support/person";
import { buyersOf, connectionsOf, shopWithApp } from "./support/shop";

const INVALID_GRANT = "400 invalid_grant";

test("a signed-in app gets an offer with no key in it, and its credit in every later session", async () => {
  const { tollbar, fixture, app } = await shopWithApp();
  const person = new Person();
  const tokens = await app.signIn(person);
  const caller = app.caller(tokens);
  const unpaid = await (await caller.session()).call("echo");
  expect(unpaid.status).toBe(200);
  expect(unpaid.text + JSON.stringify(await caller.tools())).not.toMatch(/tb_test_|payment_key/);
  await payWithPlayMoney(unpaid.offer.payment_url);

  expect((await (await caller.session()).call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
  expect((await caller.call("echo", { payment_key: "none" })).receipt?.balance_micros).toBe(5e6 - 2 * PRICE);
  await tollbar.owner.end("SIGTERM");
  for (const secret of [tokens.access_token, tokens.refresh_token, person.savedKey]) {
    expect(filesHolding(tollbar, secret)).toEqual([]);
    expect(fixture.received().join()).not.toContain(secret);
  }
});

test("each bad exchange gets the standard error, and the code still works, once", async () => {
  const { tollbar, app } = await shopWithApp();
  await addShop(tollbar, "other");
  const another = jsonOf<{ client_id: string }>(await app.register({ redirect_uris: [CALLBACK] }));
  const code = await app.code();

  for (const [changes, error] of [
    [{ code_verifier: "a".repeat(43) }, INVALID_GRANT],
    [{ code_verifier: undefined }, "400 invalid_request"],
    [{ code: tampered(code) }, INVALID_GRANT],
    [{ redirect_uri: `${CALLBACK}/more` }, INVALID_GRANT],
    [{ client_id: another.client_id }, INVALID_GRANT],
    [{ client_id: tampered(app.clientId) }, "400 invalid_client"],
    [{ resource: `${tollbar.origin}/connect/other` }, "400 invalid_target"],
    [{ grant_type: "client_credentials" }, "400 unsupported_grant_type"],
  ] as const) {
    expect(errorOf(await app.exchange(code, changes))).toBe(error);
  }
  const replies = await times(5, () => app.exchange(code));
  const [granted, ...refused] = replies.sort((a, b) => a.status - b.status);
  expect(refused.map(errorOf)).toEqual(Array(4).fill(INVALID_GRANT));
  expect(granted?.headers["cache-control"]).toContain("no-store");
  expect(await app.statusWith(JSON.parse(granted?.text ?? ""))).toBe(200);
});

test("a code lasts ten minutes, and a restart does not make a used one new", async () => {
  const { tollbar, app, clock } = await shopWithApp();
  const [used, late] = [await app.code(), await app.code()];
  clock.advance(9 * MINUTE);
  expect((await app.exchange(used)).status).toBe(200);
  clock.advance(MINUTE);
  expect(errorOf(await app.exchange(late))).toBe(INVALID_GRANT);

  clock.advance(-10 * MINUTE);
  await tollbar.restart();
  expect(errorOf(await app.exchange(used))).toBe(INVALID_GRANT);
});

test("an access token opens only its own server's sign-in URL, for a day, and no other token passes for one", async () => {
  const { tollbar, app, clock } = await shopWithApp();
  const other = await addShop(tollbar, "other");
  const tokens = await app.signInAndPay();
  const statusAt = async (path: string) => (await app.caller(tokens, tollbar.origin + path).call("echo")).status;

  expect([await statusAt("/connect/other"), await statusAt("/mcp/shop")]).toEqual([401, 401]);
  expect(other.fixture.runs()).toEqual([]);
  for (const access_token of [tokens.refresh_token, tampered(tokens.access_token), await app.code()]) {
    expect(await app.statusWith({ ...tokens, access_token })).toBe(401);
  }
  expect(errorOf(await app.refresh({ ...tokens, refresh_token: tokens.access_token }))).toBe(INVALID_GRANT);
  expect(errorOf(await app.refresh(tokens, { resource: `${tollbar.origin}/connect/other` }))).toBe(
    "400 invalid_target",
  );

  clock.advance(23 * HOUR);
  expect(await app.statusWith(tokens)).toBe(200);
  clock.advance(HOUR);
  expect(await app.statusWith(tokens)).toBe(401);
  clock.advance(500 * 24 * HOUR);
  expect((await app.caller(await app.refreshed(tokens)).call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
});

test("refreshes at once, or after a lost reply, get the same successor", async () => {
  const { app, clock } = await shopWithApp();
  const first = await app.signInAndPay();
  const pairs = await times(5, () => app.refreshed(first));
  expect(new Set(pairs.map(({ access_token, refresh_token }) => access_token + refresh_token)).size).toBe(1);
  expect(pairs[0]?.refresh_token).not.toBe(first.refresh_token);

  clock.advance(72 * HOUR);
  const late = await app.refreshed(first);
  expect(late.refresh_token).toBe(pairs[0]?.refresh_token);
  expect(await app.statusWith(late)).toBe(200);
});

test("a refresh token works for two minutes after its successor is used, and then ends the connection", async () => {
  const { tollbar, app, clock } = await shopWithApp();
  const first = await app.signInAndPay();
  const second = await app.refreshed(first);
  const third = await app.refreshed(second);
  await tollbar.restart();
  clock.advance(MINUTE);
  expect((await app.refreshed(first)).refresh_token).toBe(second.refresh_token);

  clock.advance(MINUTE + 1);
  expect(errorOf(await app.refresh(first))).toBe(INVALID_GRANT);
  await tollbar.restart("SIGKILL");
  expect(errorOf(await app.refresh(third))).toBe(INVALID_GRANT);
  expect(await app.statusWith(third)).toBe(401);
});

test.for(["access_token", "refresh_token"] as const)(
  "revoking the %s ends its connection for good, and no other",
  async (kind) => {
    const { tollbar, app } = await shopWithApp();
    const person = new Person();
    const [ended, kept] = [await app.signInAndPay(person), await app.signIn(person)];
    const another = jsonOf<{ client_id: string }>(await app.register({ redirect_uris: [CALLBACK] }));
    expect(errorOf(await app.revoke(kept[kind], { client_id: another.client_id }))).toBe(INVALID_GRANT);

    for (const token of [ended[kind], ended[kind], "nonsense"]) expect((await app.revoke(token)).status).toBe(200);
    await tollbar.restart("SIGKILL");
    expect([await app.statusWith(ended), await app.statusWith(kept)]).toEqual([401, 200]);
    expect(errorOf(await app.refresh(ended))).toBe(INVALID_GRANT);
    expect(await connectionsOf(tollbar)).toHaveLength(1);
  },
);

test("replacing a key ends its connections, while a block is answered in band and can be lifted", async () => {
  const { tollbar, app, newBuyer } = await shopWithApp();
  const { key, key_id, buyer } = (await newBuyer()).issued;
  const tokens = await app.signIn(undefined, { key });

  await tollbar.run("buyer", "block", buyer);
  const blocked = await app.caller(await app.refreshed(tokens)).call("echo");
  expect([blocked.status, blocked.error?.message]).toEqual([200, "The seller has blocked this buyer."]);
  await tollbar.run("buyer", "unblock", buyer);
  expect((await app.caller(tokens).call("echo")).receipt).toBeDefined();

  await tollbar.run("key", "rotate", key_id);
  expect((await app.caller(tokens).call("echo")).headers["www-authenticate"]).toContain('error="invalid_token"');
  expect(errorOf(await app.refresh(tokens))).toBe(INVALID_GRANT);
  expect(await connectionsOf(tollbar)).toEqual([]);
});

test("strangers who register, sign in, call, refresh and revoke write no row", async () => {
  const { tollbar, app } = await shopWithApp();
  const rows = async () => (await onLedgers(tollbar, ".dump")).join("").match(/^INSERT INTO \w+/gm) ?? [];
  await tollbar.owner.end("SIGTERM");
  const before = await rows();
  await tollbar.serve();

  await times(20, async () => {
    const own = await App.at(app.resource);
    const tokens = await own.refreshed(await own.signIn());
    expect(await own.statusWith(tokens)).toBe(200);
    await own.revoke(tokens.refresh_token);
    expect(await own.statusWith(tokens)).toBe(401);
  });
  await tollbar.owner.end("SIGTERM");
  expect(await rows()).toEqual(before);
});

test("an unpaid key's further connections do not push out an ending", async () => {
  const { app } = await shopWithApp();
  const person = new Person();
  const ended = await app.signIn(person);
  await app.revoke(ended.refresh_token);
  for (let count = 0; count < 9; count++) await app.signIn(person);

  expect(await app.statusWith(ended)).toBe(401);
});

test("a connection is listed once its buyer pays, with its last use, and so is an earlier ending kept", async () => {
  const { tollbar, app, clock } = await shopWithApp();
  const person = new Person();
  const revoked = await app.signIn(person);
  await app.revoke(revoked.access_token);
  const tokens = await app.signInAndPay(person);
  const listed = await connectionsOf(tollbar);
  expect(listed).toMatchObject([{ app: "Notes", host: "app.example", server: "shop" }]);

  await until("both are saved", async () =>
    (await onLedgers(tollbar, "SELECT count(*) FROM connections")).includes("2\n"),
  );
  await tollbar.restart("SIGKILL");
  expect(await connectionsOf(tollbar)).toEqual(listed);
  expect(await app.statusWith(revoked)).toBe(401);

  clock.advance(3 * HOUR);
  const before = clock.now().getTime();
  await app.caller(tokens).call("echo");
  await tollbar.restart();
  expect((await connectionsOf(tollbar))[0]?.last_used_ms).toBeGreaterThanOrEqual(before);
  expect(await tollbar.run("buyer", "list")).toMatch(/CONNECTS WITH.*Notes/s);
});

test("a stranger's connection outlasts a restart, and is listed from its next call", async () => {
  const { tollbar, app } = await shopWithApp();
  const tokens = await app.signIn();
  await tollbar.restart();

  await payWithPlayMoney((await app.caller(tokens).call("echo")).offer.payment_url);
  expect(await connectionsOf(tollbar)).toHaveLength(1);
});

test("after a restore, newer tokens and newer connections work, and those that had ended do not", async () => {
  const { tollbar, app } = await shopWithApp();
  const person = new Person();
  let tokens: Tokens = await app.refreshed(await app.signInAndPay(person));
  const ended = await app.signIn(person);
  await app.revoke(ended.refresh_token);
  const { path } = await backUp(tollbar);
  for (let count = 0; count < 3; count++) tokens = await app.refreshed(tokens);
  const newer = await app.signIn(person);

  const { target } = await takeOver(tollbar, path);
  const refreshed = await app.refreshed(tokens);
  await target.run("resume");
  expect([await app.statusWith(refreshed), await app.statusWith(newer), await app.statusWith(ended)]).toEqual([
    200, 200, 401,
  ]);
  expect(await connectionsOf(target)).toHaveLength(2);
  expect(await buyersOf(target)).toHaveLength(1);
  await target.run("audit");
});

test.for(["entries", "connections"])("connections come through a restore over damaged %s", async (table) => {
  const { tollbar, app } = await shopWithApp();
  const person = new Person();
  const [kept, ended] = [await app.signInAndPay(person), await app.signIn(person)];
  const { path } = await backUp(tollbar);
  await app.revoke(ended.access_token);
  const newer = await app.signIn(person);
  await tollbar.owner.end("SIGTERM");
  await damageTable(testLedger(tollbar), table);

  await restore(tollbar, path);
  await tollbar.serve();
  await tollbar.run("resume");
  expect(await connectionsOf(tollbar)).toHaveLength(2);
  expect([await app.statusWith(kept), await app.statusWith(newer)]).toEqual([200, 200]);
  // The ending is lost only if its own record cannot be read.
  expect(await app.statusWith(ended)).toBe(table === "connections" ? 200 : 401);
  await tollbar.run("audit");
});
