import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { TunnelChoice } from "../../ui/src/api/generated";
import { Clock, HOUR } from "../support/clock";
import { dataFiles } from "../support/data-folder";
import { commandLine, descendants, isAlive, untilEnded } from "../support/processes";
import { PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { publicListener, untilTunnel } from "./support/public";
import { StandIn } from "./support/stand-in";
import { CLOUDFLARE, NGROK, openStandInShop, publishTunnel, QUICK, TAILSCALE, TOKEN } from "./support/stand-in-shop";

describe.each([CLOUDFLARE, QUICK, NGROK, TAILSCALE])("$name", (kind) => {
  test("learns its address and sells there, and its client does not outlive a killed Tollbar", async () => {
    const { tollbar, client, listener, visitor, newBuyer } = await openStandInShop(kind);
    const { key } = (await newBuyer("1", "--live")).issued;

    expect(listener).toMatchObject({ address: kind.address, tunnel: { state: "connected" } });
    expect((await tollbar.server("shop"))?.public_url).toBe(`${kind.address}/mcp/shop`);
    expect((await visitor().withKey(key).call("echo")).receipt?.charged_micros).toBe(PRICE);
    expect((await visitor().with({ host: "localhost" }).call("echo")).status).toBe(403);

    await tollbar.owner.end("SIGKILL");
    await untilEnded([client.latest.pid]);
  });

  test("tells callers apart by the header that it sets, and by no other", async () => {
    const { tollbar, visitor } = await openStandInShop(kind);
    await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "1");
    const forged = { "x-forwarded-for": "192.0.2.7", "cf-connecting-ip": "192.0.2.8", "x-real-ip": "192.0.2.9" };

    expect((await visitor("192.0.2.1").call("echo")).said).toBe("hello");
    expect((await visitor("192.0.2.1").with(forged).call("echo")).said).not.toBe("hello");
    expect((await visitor("192.0.2.2").call("echo")).said).toBe("hello");
  });
});

test.each([CLOUDFLARE, NGROK, TAILSCALE])("$name is started again after it ends, and after sleep", async (kind) => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { client, visitor } = await openStandInShop(kind, tollbar);

  for (const mishap of [() => client.crash(), () => clock.advance(HOUR)]) {
    const { pid } = client.latest;
    mishap();
    await until("the client starts again", () => client.latest.pid !== pid);
    await untilTunnel(tollbar, "connected");
    expect(isAlive(pid)).toBe(false);
    expect((await visitor().call("echo")).offer.payment_url).toContain(`${kind.address}/`);
  }
});

test.each([CLOUDFLARE, QUICK, NGROK])("$name shows a lost connection, and may mend it by itself", async (kind) => {
  const { tollbar, client } = await openStandInShop(kind);
  client.goOffline();
  expect((await untilTunnel(tollbar, "reconnecting")).tunnel?.problem?.message).toContain("has lost its connection");

  client.mend();
  expect(await untilTunnel(tollbar, "connected")).toMatchObject({ address: kind.address, tunnel: { problem: null } });
  expect(client.starts()).toHaveLength(1);
});

test.each([
  { ...CLOUDFLARE, variable: "TUNNEL_TOKEN", pasted: `sudo cloudflared service install ${TOKEN}` },
  { ...NGROK, variable: "NGROK_AUTHTOKEN", pasted: `ngrok config add-authtoken ${TOKEN}` },
])("$name's token reaches its client, also after a restart, and shows nowhere", async (kind) => {
  const tollbar = Tollbar.forTest();
  const client = new StandIn(tollbar, kind.program);
  await tollbar.serve({ OWNERS_SECRET: "not for clients" });
  const shown = [await publishTunnel(tollbar, kind, kind.pasted).output()];
  shown.push(...descendants(tollbar.owner.pid).map(commandLine));
  expect(client.latest.env).not.toHaveProperty("OWNERS_SECRET");

  client.refuse(`The token ${TOKEN} is not valid.`);
  await tollbar.restart();
  expect((await untilTunnel(tollbar, "reconnecting")).tunnel?.problem?.message).toContain("[secret] is not valid");
  shown.push(await tollbar.run("publish", "logs"), await tollbar.run("status"), await tollbar.run("--json", "status"));
  const refused = await publishTunnel(tollbar, kind).ended;
  shown.push(refused.stdout, refused.stderr, tollbar.owner.stdout, tollbar.owner.stderr);
  const logs = dataFiles(tollbar).filter((path) => path.startsWith(join(tollbar.dataDir, "logs")));
  shown.push(...[join(tollbar.dataDir, "settings.json"), ...logs].map((path) => readFileSync(path, "utf8")));

  expect(new Set(client.starts().map(({ env }) => env[kind.variable]))).toEqual(new Set([TOKEN]));
  expect(shown.filter((text) => text.includes(TOKEN))).toEqual([]);
});

test("ngrok is given the owner's domain, and keeps no copy of the traffic", async () => {
  const kind = { ...NGROK, flags: ["--domain", "own.tollbar.test"], address: "https://own.tollbar.test" };
  const { client, listener } = await openStandInShop(kind);

  expect(listener.address).toBe(kind.address);
  expect(client.latest.args).toContain("--inspect=false");
  expect(client.latest.env).not.toHaveProperty("NGROK_AUTHTOKEN");
});

test("a client that refuses is quoted, and the earlier address stays", async () => {
  const tollbar = Tollbar.forTest();
  new StandIn(tollbar, "tailscale").refuse("Access denied: serve config denied");
  await tollbar.serve();
  await tollbar.run("publish", "address", "https://before.test", "--port", "0");
  const before = await publicListener(tollbar);

  expect(await tollbar.refusal("publish", "tunnel", "tailscale")).toMatch(/serve config denied.*--operator/s);
  expect(await publicListener(tollbar)).toEqual(before);
});

test("a missing client says how to install it, and every choice states its limits", async () => {
  const tollbar = Tollbar.forTest();
  // With no login shell and an empty PATH, not even a client that is really installed is found.
  Object.assign(tollbar.env, { SHELL: "/bin/false", PATH: tollbar.folder("empty") });
  await tollbar.serve();
  const choices = await tollbar.json<TunnelChoice[]>("publish", "tunnel");
  expect(choices.map(({ installed, limits }) => !installed && limits.length > 0)).toEqual(Array(5).fill(true));

  for (const kind of [CLOUDFLARE, QUICK, NGROK, TAILSCALE]) {
    const { stdout, stderr, code } = await publishTunnel(tollbar, kind).ended;
    expect(code).toBeTruthy();
    expect(stdout + stderr).toMatch(new RegExp(`${kind.program} is not installed.*Install ${kind.program}`, "is"));
  }
  expect(await publicListener(tollbar)).toBeNull();
});
