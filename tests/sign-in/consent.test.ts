import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Visitor } from "../pages/support/visitor";
import { AS_JSON, bearer, read } from "../stripe/support/pages";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR } from "../support/clock";
import { redirectOf, send, submit } from "../support/http";
import { addShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { times } from "../support/times";
import { App, CALLBACK, errorOf, jsonOf, type Tokens } from "./support/app";
import { fieldsOf, Person } from "./support/person";
import { buyersOf, connectionsOf, shopWithApp } from "./support/shop";

test("a new account's key is the same after a reload or a double click, and only this browser can see it", async () => {
  const { app, stranger } = await shopWithApp();
  const [person, url] = [new Person(), app.consentUrl()];
  const form = fieldsOf(await person.visit(url));
  expect(fieldsOf(await person.visit(url))).toEqual({ ...form, attempt: expect.any(String) });
  expect(fieldsOf(await new Person().visit(url)).new_key).not.toBe(form.new_key);

  const clicks = await times(2, async () => new URL(redirectOf(await person.post(url, { ...form, action: "allow" }))));
  expect(Object.fromEntries(clicks[1]?.searchParams ?? [])).toEqual({
    code: expect.any(String),
    state: "a b&c",
    iss: app.metadata.issuer,
  });
  await app.signInAndPay(person);
  for (const click of clicks) {
    const tokens = jsonOf<Tokens>(await app.exchange(click.searchParams.get("code") ?? ""));
    expect((await app.caller(tokens).call("echo")).receipt).toBeDefined();
  }
  expect((await stranger.withKey(form.new_key).call("echo")).receipt?.balance_micros).toBe(5e6 - 3 * PRICE);
  expect((await person.visit(`${url}&tollbar_account=new`)).text).not.toContain(form.new_key);
});

test("the browser's account is offered again months later, after a restart, and for another server", async () => {
  const { tollbar, app, clock } = await shopWithApp();
  const person = new Person();
  await app.signInAndPay(person);
  await addShop(tollbar, "other");
  await tollbar.restart();
  clock.advance(200 * 24 * HOUR);

  const other = await App.at(`${tollbar.origin}/connect/other`);
  expect((await person.visit(other.consentUrl())).text).toMatch(/This browser's account.*\$5\.00/s);
  expect((await other.caller(await other.signIn(person)).call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
  expect(await buyersOf(tollbar)).toHaveLength(1);
});

test("a double click on Allow keeps the browser's account, and for 400 days from then", async () => {
  const { tollbar, app, clock, newBuyer } = await shopWithApp();
  const [person, url, account] = [new Person(), app.consentUrl(), `${tollbar.origin}/account`];
  const { key } = (await newBuyer("2")).issued;
  await person.post(account, { action: "sign_in", key });
  const form = { ...fieldsOf(await person.visit(url)), action: "allow" };
  // The browser drops the answer to the first click.
  await person.copy().post(url, form);
  expect(redirectOf(await person.post(url, form))).toContain("code=");

  clock.advance(399 * 24 * HOUR);
  // Any sign-in clears away those that have expired.
  await new Person().post(account, { action: "sign_in", key });
  await tollbar.restart();
  expect((await person.visit(url)).text).toMatch(/This browser's account.*\$2\.00/s);
});

test("disconnecting an app before paying gives the account up, so the app cannot spend a later payment", async () => {
  const { tollbar, app } = await shopWithApp();
  const [person, account] = [new Person(), `${tollbar.origin}/account`];
  const [unwanted, other] = [await app.signIn(person), await app.signIn(person)];
  const oldKey = person.savedKey;
  const connection = fieldsOf(await person.visit(account)).connection ?? "";
  const next = redirectOf(await person.post(account, { action: "disconnect", connection }));
  expect((await person.visit(new URL(next, account).href)).text).toContain("pay none of its links");
  expect([await app.statusWith(unwanted), await app.statusWith(other)]).toEqual([401, 401]);

  await tollbar.restart();
  await app.statusWith(unwanted);
  await app.signInAndPay(person);
  expect(person.savedKey).not.toBe(oldKey);
  expect((await app.caller(unwanted).call("echo")).receipt).toBeUndefined();
});

test("a consent that is refused moves no credit and uses up no pairing code", async () => {
  const { tollbar, newProspect } = await shopWithApp();
  await addShop(tollbar, "members", ["--private"]);
  const app = await App.at(`${tollbar.origin}/connect/members`);
  const [{ key, paymentUrl }, account] = [await newProspect(), `${tollbar.origin}/account`];
  const { recovery_code } = await read(paymentUrl);
  await submit(redirectOf(await submit(paymentUrl, { rail: "test", amount: "5", recovery_code })), {});
  const { pairing_code } = JSON.parse((await submit(account, { action: "pair" }, { ...AS_JSON, ...bearer(key) })).text);

  const open = await App.at(`${tollbar.origin}/connect/shop`);
  expect((await new Person().answer(app.consentUrl(), { key: pairing_code })).text).toContain("does not answer");
  expect((await new Person().answer(open.consentUrl(), { key: recovery_code })).text).toContain("get a pairing code");
  expect((await read(account, bearer(key))).balance_micros).toBe(5e6);
  const paired = await open.signIn(undefined, { key: pairing_code });
  expect((await open.caller(paired).call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
});

test("a browser that paid in a chat brings what is left to its first account, once, and to no pasted key", async () => {
  const { tollbar, app, newProspect, newBuyer } = await shopWithApp();
  const [person, other, url] = [new Visitor(), await newBuyer("1"), app.consentUrl()];
  await person.pay((await newProspect()).paymentUrl);
  const form = { ...fieldsOf(await person.visit(url)), action: "allow" };
  await person.copy().post(url, { ...form, key: other.issued.key });
  expect((await other.call("echo")).receipt?.balance_micros).toBe(1e6 - PRICE);

  await person.copy().post(url, form);
  const code = new URL(redirectOf(await person.post(url, form))).searchParams.get("code") ?? "";
  await person.post(`${tollbar.origin}/account`, { action: "take_back" });
  expect((await app.caller(jsonOf(await app.exchange(code))).call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
  expect((await person.visit(`${url}&tollbar_account=new`)).text).not.toContain("Bring the");
});

test("a link for the browser's own account offers all that is left", async () => {
  const { app, newProspect } = await shopWithApp();
  const person = new Visitor();
  const caller = app.caller(await app.signIn(person));
  await person.pay((await newProspect()).paymentUrl);
  const link = (await caller.call("echo")).offer.payment_url;
  expect((await person.visit(link)).text).toContain("Use $5.00 here");

  await person.post(link, { action: "use_credit" });
  await person.post(link, { action: "take_back" });
  expect((await caller.call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
});

test("an unpaid account is offered after a restart before its app has called, until it signs out", async () => {
  const { tollbar, app } = await shopWithApp();
  const person = new Person();
  await app.signIn(person);
  const copy = person.copy();
  await tollbar.restart();
  expect((await person.visit(app.consentUrl())).text).toContain("This browser's account");

  await person.post(`${tollbar.origin}/account`, { action: "sign_out" });
  expect(fieldsOf(await copy.visit(app.consentUrl()))).toHaveProperty("new_key");
});

test("a person who opens the sign-in URL is told what it is for", async () => {
  const { app } = await shopWithApp();
  expect(await new Person().visit(app.resource)).toMatchObject({
    status: 401,
    headers: { "www-authenticate": expect.stringContaining("resource_metadata") },
    text: expect.stringContaining("as a connector"),
  });
});

test("a browser keeps an account that is first paid for after a restart, until it signs out", async () => {
  const { tollbar, app } = await shopWithApp();
  const person = new Person();
  const tokens = await app.signIn(person);
  const copy = person.copy();
  const isOffered = async (to: Person) => (await to.visit(app.consentUrl())).text.includes("This browser's account");
  await tollbar.restart();
  await payWithPlayMoney((await app.caller(tokens).call("echo")).offer.payment_url);
  await tollbar.restart();
  expect(await isOffered(person)).toBe(true);

  await person.post(`${tollbar.origin}/account`, { action: "sign_out" });
  await tollbar.restart("SIGKILL");
  expect([await isOffered(copy), await app.statusWith(tokens)]).toEqual([false, 200]);
});

test("signing out before paying ends a copy of the cookie too", async () => {
  const { tollbar, app } = await shopWithApp();
  const person = new Person();
  const tokens = await app.signIn(person);
  const copy = person.copy();
  await person.post(`${tollbar.origin}/account`, { action: "sign_out" });
  await payWithPlayMoney((await app.caller(tokens).call("echo")).offer.payment_url);
  await tollbar.restart();

  expect(fieldsOf(await copy.visit(app.consentUrl()))).toHaveProperty("new_key");
});

test("the form acts on the account that it showed, and not at all once the browser has signed out", async () => {
  const { tollbar, app, newBuyer } = await shopWithApp();
  const [person, first, second, url] = [new Person(), await newBuyer("1"), await newBuyer("2"), app.consentUrl()];
  await app.signIn(person, { key: ` ${first.issued.key}.` });
  const form = { ...fieldsOf(await person.visit(url)), action: "allow" };
  await app.signIn(person, { key: second.issued.key });

  const code = new URL(redirectOf(await person.post(url, form))).searchParams.get("code") ?? "";
  await app.caller(jsonOf(await app.exchange(code))).call("echo");
  expect([await first.callsCharged(), await second.callsCharged()]).toEqual([1, 0]);

  await person.post(`${tollbar.origin}/account`, { action: "sign_out" });
  expect(await person.post(url, form)).toMatchObject({
    status: 400,
    text: expect.stringContaining("no longer signed in"),
  });
});

test("a private server takes only a key that was issued for it", async () => {
  const { tollbar, app, newBuyer } = await shopWithApp(["--private"]);
  const [member, outsider, person] = [await newBuyer("1", "--server", "shop"), await newBuyer(), new Person()];
  const live = await tollbar.createKey("live", "--live");
  expect(fieldsOf(await person.visit(`${app.consentUrl()}&tollbar_account=new`))).not.toHaveProperty("new_key");

  for (const [key, mistake] of [
    ["", "Enter your key"],
    ["tb_test_nonsense", "not valid here"],
    [outsider.issued.key, "does not answer that key"],
    [live.key, "That is a live key"],
  ] as const) {
    expect(await person.answer(app.consentUrl(), { key })).toMatchObject({
      status: 400,
      text: expect.stringContaining(mistake),
    });
  }
  expect((await new Person().post(app.consentUrl(), { action: "allow" })).status).toBe(400);
  const tokens = await app.signIn(person, { key: member.issued.key });
  expect((await app.caller(tokens).call("echo")).receipt).toBeDefined();
});

test("a link cannot choose the account, and another local site cannot send the form", async () => {
  const { tollbar, app, newBuyer } = await shopWithApp();
  const [person, planted] = [new Person(), await newBuyer()];
  await app.signInAndPay(person);

  const back = await person.allow(app.consentUrl({ key: planted.issued.key, new_key: planted.issued.key }));
  await app.caller(jsonOf(await app.exchange(back.searchParams.get("code") ?? ""))).call("echo");
  expect(await planted.callsCharged()).toBe(0);
  const origin = `http://127.0.0.1:${tollbar.port + 1}`;
  expect((await person.post(app.consentUrl(), { action: "allow" }, { origin })).status).toBe(403);
});

test("a forged client id or an unlisted redirect gets an error page, and never a redirect", async () => {
  const { app } = await shopWithApp();
  const claude = "https://claude.ai/oauth/mcp-oauth-client-metadata";

  for (const [changes, error] of [
    [{ client_id: tampered(app.clientId) }, "invalid_client"],
    [{ client_id: "notes" }, "invalid_client"],
    [{ client_id: undefined }, "invalid_request"],
    [{ redirect_uri: `${CALLBACK}/more` }, "invalid_redirect_uri"],
    [{ redirect_uri: "https://app.example:8443/callback" }, "invalid_redirect_uri"],
    [{ redirect_uri: "javascript:alert(1)" }, "invalid_redirect_uri"],
    [{ client_id: claude }, "invalid_redirect_uri"],
  ] as const) {
    const url = app.consentUrl(changes);
    for (const { status, headers, text } of [await send(url), await new Person().post(url, { action: "allow" })]) {
      expect([status, headers.location, headers["set-cookie"]]).toEqual([400, undefined, undefined]);
      expect(text).toContain(error);
    }
    expect(errorOf(await send(url, { headers: { accept: "application/json" } }))).toBe(`400 ${error}`);
  }
});

test("a fault sends nobody to a site that anyone could have registered, but Cancel goes back there", async () => {
  const { app } = await shopWithApp();
  const { status, headers, text } = await send(app.consentUrl({ response_type: undefined }));
  expect([status, headers.location]).toEqual([400, undefined]);
  expect(text).toContain("invalid_request");

  const refused = await new Person().answer(app.consentUrl(), { action: "deny" });
  expect(redirectOf(refused)).toContain(`${CALLBACK}?error=access_denied`);
});

const TRUSTED = ["http://127.0.0.1:51234/callback", "https://claude.ai/api/mcp/auth_callback"];

test.for(TRUSTED)("other faults, and a refusal, go back to %s with the state and the issuer", async (redirectUri) => {
  const { tollbar, app } = await shopWithApp();
  const { client_id } = jsonOf<{ client_id: string }>(await app.register({ redirect_uris: [redirectUri] }));
  Object.assign(app, { clientId: client_id, redirectUri });
  const answerIn = (url: string) => Object.fromEntries(new URL(url).searchParams);
  const answer = (error: string) => ({
    error,
    error_description: expect.any(String),
    state: "a b&c",
    iss: app.metadata.issuer,
  });
  expect((await send(app.consentUrl({ resource: undefined, scope: "openid", prompt: "consent" }))).status).toBe(200);
  await addShop(tollbar, "other");

  for (const [changes, error] of [
    [{ code_challenge: undefined }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ code_challenge_method: undefined }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: `${tollbar.origin}/mcp/shop` }, "invalid_target"],
    [{ resource: "https://other.example/connect/shop" }, "invalid_target"],
    [{ resource: undefined }, "invalid_target"],
  ] as const) {
    expect(answerIn(redirectOf(await send(app.consentUrl(changes))))).toEqual(answer(error));
  }
  const inOtherMode = app.consentUrl().replace("/oauth/test/", "/oauth/live/");
  expect(answerIn(redirectOf(await send(inOtherMode))).error).toBe("invalid_target");
  const refused = await new Person().answer(app.consentUrl(), { action: "deny" });
  expect(answerIn(redirectOf(refused))).toEqual(answer("access_denied"));
});

test.for([
  ["Claude", "https://claude.ai/oauth/mcp-oauth-client-metadata", "https://claude.ai/api/mcp/auth_callback"],
  ["Claude Code", "https://claude.ai/oauth/claude-code-client-metadata", "http://localhost:51234/callback"],
  ["ChatGPT", "https://chatgpt.com/oauth/client.json", "https://chatgpt.com/connector_platform_oauth_redirect"],
  ["Codex", "https://chatgpt.com/oauth/codex/client.json", "http://127.0.0.1:51234/callback"],
  ["VS Code", "https://vscode.dev/oauth/client-metadata.json", "http://127.0.0.1:51234/"],
] as const)("%s is known by its client id", async ([name, clientId, redirectUri]) => {
  const { tollbar, app } = await shopWithApp();
  Object.assign(app, { clientId, redirectUri });
  // Only an app that needs no document is named, so this stops the test before anything could be fetched.
  expect((await send(app.consentUrl())).text).toMatch(new RegExp(`Connect\\s+${name}\\s+to shop`));

  await app.signInAndPay();
  expect(await connectionsOf(tollbar)).toMatchObject([{ app: name, server: "shop" }]);
});

test("a client id that leads to this computer is refused without a request", async () => {
  const { app } = await shopWithApp();
  const onConnection = vi.fn();
  const site = createServer(onConnection).listen(0, "127.0.0.1");
  onTestFinished(() => void site.close());
  await once(site, "listening");
  const { port } = site.address() as AddressInfo;

  for (const origin of ["http://127.0.0.1", "https://127.0.0.1", "https://localhost"]) {
    const url = app.consentUrl({ client_id: `${origin}:${port}/client.json` });
    expect(await new Person().post(url, { action: "allow" })).toMatchObject({
      status: 400,
      text: expect.stringContaining("invalid_client"),
    });
  }
  expect(onConnection).not.toHaveBeenCalled();
});

test("an app's own name is shown as its claim, beside the host that it cannot make up", async () => {
  const { tollbar, app } = await shopWithApp();
  const client_name = "<b>Claude</b> (claude.ai)\u202e\u001b[2J";
  app.clientId = jsonOf<{ client_id: string }>(
    await app.register({ client_name, redirect_uris: [CALLBACK] }),
  ).client_id;

  expect((await send(app.consentUrl())).text).toMatch(
    /Connect\s+app\.example\s+to shop.*calls itself “b Claude b claude\.ai 2J”/s,
  );
  await app.signInAndPay();
  const [buyer] = await buyersOf(tollbar);
  expect(await tollbar.run("buyer", "show", buyer?.id ?? "")).toMatch(/claude\.ai 2J +app\.example +shop/);
});
