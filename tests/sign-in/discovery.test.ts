import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import type { ServerView, Snippet } from "../../ui/src/api/generated";
import { Caller } from "../support/caller";
import { send } from "../support/http";
import { publishServer } from "../support/publish";
import { openShop } from "../support/shop";
import { openStandInShop, QUICK } from "../tunnels/support/stand-in-shop";
import { App, CALLBACK, errorOf, jsonOf } from "./support/app";
import { Person, via } from "./support/person";
import { shopWithApp } from "./support/shop";

const PUBLIC = "https://tollbar.test";

/** A shop in test mode, which in public answers only issued keys. */
async function publishedShop() {
  const shop = await openShop();
  const { port } = await shop.tollbar.json<{ port: number }>("publish", "address", PUBLIC, "--port", "0");
  await publishServer(shop.tollbar, "shop");
  const route = via(port);
  const request = (address: string, method = "GET", more = {}) =>
    send(route(address).url, { method, headers: { ...route(address).headers, ...more } });
  return { ...shop, port, route, request, key: (await shop.newBuyer()).issued.key };
}

test("every request to the sign-in URL without a token or a key header gets a 401 that leads to the metadata", async () => {
  const { tollbar, newBuyer } = await openShop();
  const { origin } = tollbar;
  const [url, { key }] = [`${origin}/connect/shop`, (await newBuyer()).issued];
  const metadata = `${origin}/.well-known/oauth-protected-resource/connect/shop`;
  const challenge = `Bearer resource_metadata="${metadata}", scope="spend"`;
  const stranger = new Caller(url);
  const { "mcp-session-id": session = "" } = (await stranger.withKey(key).session()).headers;

  for (const reply of [
    await stranger.initialize("2025-11-25"),
    await stranger.notify("notifications/initialized"),
    await stranger.call("echo", { payment_key: key }),
    await stranger.with({ "mcp-session-id": session }).call("echo"),
    await stranger.at(`${url}?key=${key}`).call("echo"),
    await send(url),
    await send(url, { method: "DELETE" }),
  ]) {
    expect([reply.status, reply.headers["www-authenticate"]]).toEqual([401, challenge]);
  }
  for (const bad of ["nonsense", "tb_access_AAAA", `${key}a`]) {
    const { status, headers } = await stranger.withKey(bad).call("echo", { payment_key: key });
    expect([status, headers["www-authenticate"]]).toEqual([401, `${challenge}, error="invalid_token"`]);
  }
  expect((await stranger.withKey(key).call("echo")).receipt).toBeDefined();
  expect(jsonOf(await send(metadata))).toMatchObject({
    resource: url,
    authorization_servers: [`${origin}/oauth/test`],
  });
});

test("nothing beside the anonymous URL hints at sign-in", async () => {
  const { tollbar, stranger, request } = await publishedShop();
  const names = ["oauth-protected-resource", "oauth-authorization-server", "openid-configuration"];
  const paths = names.flatMap((name) => [
    `/.well-known/${name}`,
    `/.well-known/${name}/mcp/shop`,
    `/mcp/shop/.well-known/${name}`,
  ]);

  for (const path of [...paths, "/authorize", "/token", "/register", "/revoke"]) {
    for (const method of ["GET", "POST"]) {
      expect([path, (await send(tollbar.origin + path, { method })).status]).toEqual([path, 404]);
      expect([path, (await request(PUBLIC + path, method)).status]).toEqual([path, 404]);
    }
  }
  expect((await stranger.withKey("nonsense").call("echo")).headers["www-authenticate"]).toBe("Bearer");
});

test("the local sign-in URL works under the name localhost", async () => {
  const { tollbar } = await openShop();
  const resource = `http://localhost:${tollbar.port}/connect/shop`;
  const metadata = `${tollbar.origin}/.well-known/oauth-protected-resource/connect/shop`;
  const app = await App.at(resource, via(tollbar.port));

  expect(jsonOf(await send(metadata, { headers: { host: new URL(resource).host } }))).toMatchObject({ resource });
  expect(await app.statusWith(await app.signIn())).toBe(200);
});

test("registration takes https, loopback and Cursor's redirects, and nothing else", async () => {
  const { app } = await shopWithApp();
  const cursor = ["cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback", CALLBACK];
  const asked = { token_endpoint_auth_method: "client_secret_post", grant_types: ["device_code"] };
  const registered = jsonOf(await app.register({ ...asked, redirect_uris: cursor }));
  expect(registered).toMatchObject({ redirect_uris: cursor, token_endpoint_auth_method: "none" });
  expect(registered).not.toHaveProperty("client_secret");

  const unfit = ["http://app.example/", "javascript:alert(1)", "cursor://other/", `${CALLBACK}#x`, "/callback"];
  for (const uri of [...unfit, "https://claude.ai@app.example/", `${CALLBACK}${"x".repeat(2000)}`]) {
    expect(errorOf(await app.register({ redirect_uris: [CALLBACK, uri] }))).toBe("400 invalid_redirect_uri");
  }
  expect(errorOf(await app.register({}))).toBe("400 invalid_redirect_uri");
  expect(errorOf(await app.register({ redirect_uris: CALLBACK }))).toBe("400 invalid_client_metadata");
});

test("in public only published servers have sign-in, and a token is good only where it was issued", async () => {
  const { tollbar, route, request, key } = await publishedShop();
  const [local, remote] = [
    await App.at(`${tollbar.origin}/connect/shop`),
    await App.at(`${PUBLIC}/connect/shop`, route),
  ];
  const [localTokens, remoteTokens] = [await local.signIn(undefined, { key }), await remote.signIn(undefined, { key })];

  expect(remote.metadata.issuer).toBe(`${PUBLIC}/oauth/test`);
  expect((await remote.caller(remoteTokens).call("echo")).receipt).toBeDefined();
  expect([await remote.statusWith(localTokens), await local.statusWith(remoteTokens)]).toEqual([401, 401]);

  await tollbar.run("unpublish", "server", "shop");
  expect((await request(`${PUBLIC}/.well-known/oauth-protected-resource/connect/shop`)).status).toBe(404);
  const refused = await request(remote.consentUrl());
  expect([refused.status, refused.text]).toEqual([400, expect.stringContaining("invalid_target")]);
  expect(await remote.statusWith(remoteTokens)).toBe(404);
  const kept = jsonOf<typeof remoteTokens>(await remote.refresh(remoteTokens));
  await publishServer(tollbar, "shop");
  expect(await remote.statusWith(kept)).toBe(200);
});

test("any web page may use the public routes that apps call, but not the consent form", async () => {
  const { tollbar, route, request, key } = await publishedShop();
  const app = await App.at(`${PUBLIC}/connect/shop`, route);
  const origin = "https://app.example";
  const asking = { origin, "access-control-request-method": "POST", "access-control-request-headers": "authorization" };
  const paths = [
    "/connect/shop",
    "/.well-known/oauth-protected-resource/connect/shop",
    "/.well-known/oauth-authorization-server/oauth/test",
    ...["register", "token", "revoke"].map((name) => `/oauth/test/${name}`),
  ];

  for (const path of paths) {
    const allowed = { "access-control-allow-origin": "*", "access-control-allow-headers": "authorization" };
    expect(await request(PUBLIC + path, "OPTIONS", asking)).toMatchObject({ status: 204, headers: allowed });
    const { headers } = await request(PUBLIC + path, path.includes("well-known") ? "GET" : "POST", { origin });
    expect(headers).toMatchObject({ "access-control-allow-origin": "*", "access-control-expose-headers": "*" });
    expect(headers).not.toHaveProperty("access-control-allow-credentials");
    expect((await send(tollbar.origin + path, { method: "OPTIONS", headers: asking })).status).toBe(403);
  }
  expect((await new Person(route).post(app.consentUrl(), { action: "allow", key }, { origin })).status).toBe(403);
});

test("a second host name has an issuer at its root, serves only sign-in, and leaves earlier connections working", async () => {
  const { tollbar, port, route, request, key } = await publishedShop();
  const earlier = await App.at(`${PUBLIC}/connect/shop`, route);
  const earlierTokens = await earlier.signIn(undefined, { key });
  const second = `http://127.0.0.1:${port}`;
  expect(await tollbar.refusal("publish", "sign-in-address", tollbar.origin)).toContain("published or not");
  expect(await tollbar.refusal("publish", "sign-in-address", PUBLIC)).toContain("is the public address");
  await tollbar.run("publish", "sign-in-address", second);
  await tollbar.restart();

  const app = await App.at(`${second}/connect/shop`, route);
  const back = await new Person(route).allow(app.consentUrl(), { key });
  const tokens = await app.refreshed(jsonOf(await app.exchange(back.searchParams.get("code") ?? "")));
  expect([app.metadata.issuer, back.searchParams.get("iss")]).toEqual([second, second]);
  expect((await app.caller(tokens).call("echo")).receipt).toBeDefined();
  expect(await earlier.statusWith(await earlier.refreshed(earlierTokens))).toBe(200);
  expect((await request(`${PUBLIC}/.well-known/oauth-authorization-server`)).status).toBe(404);
  for (const path of ["/mcp/shop", "/account"]) expect((await request(second + path)).status).toBe(403);
  expect((await tollbar.json<Snippet[]>("publish", "snippets", "shop"))[0]?.text).toBe(app.resource);

  await tollbar.run("unpublish", "sign-in-address");
  expect((await request(app.resource)).status).toBe(403);
  expect(await tollbar.server("shop")).toMatchObject<Partial<ServerView>>({ sign_in_url: earlier.resource });
});

test("doctor fails once the second host name no longer leads here", async () => {
  const { tollbar } = await openShop();
  const publish = (...words: string[]) => tollbar.json<{ port: number }>("publish", "address", ...words);
  const { port } = await publish(PUBLIC, "--port", "0");
  await publish(`http://127.0.0.1:${port}`);
  const proxy = createServer((socket) => void pipeline(socket, connect(port, "127.0.0.1"), socket, () => {}));
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  await tollbar.run("publish", "sign-in-address", `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  expect((await tollbar.attempt("doctor")).stdout).toContain("The second host name answers");

  proxy.removeAllListeners("connection").on("connection", (socket) => socket.destroy());
  expect((await tollbar.attempt("doctor")).stdout).toContain("The second host name does not answer");
});

test("a quick tunnel offers no sign-in, and says so", async () => {
  const { tollbar, client } = await openStandInShop(QUICK);
  const at = (path: string) => client.caller(QUICK.address + path).call("echo");
  const refused = await at("/connect/shop");

  expect([refused.status, refused.headers["www-authenticate"]]).toEqual([401, "Bearer"]);
  expect(refused.error?.message).toContain("temporary");
  expect((await at("/oauth/live/register")).status).toBe(404);
  expect((await at("/mcp/shop")).text + (await tollbar.run("publish", "snippets", "shop"))).not.toContain("/connect/");
});
