import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { commandLine, descendants } from "../support/processes";
import { Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const SERVER_TOKEN = "planted-server-token";
const OWNERS_TOKEN = "planted-owners-token";

/** Sales in which a key travels by every route there is, on a server that prints its own token. */
async function plantSecrets() {
  const tollbar = Tollbar.forTest();
  tollbar.env.CLOUD_TOKEN = OWNERS_TOKEN;
  const shop = await openShop({ tollbar, flags: ["--env", `API_TOKEN=${SERVER_TOKEN}`] });
  const provider = await Provider.connect(tollbar);
  const [buyer, session] = [await shop.newBuyer(), await shop.stranger.session()];
  const offer = (await session.call("echo")).offer;
  await provider.pay(offer.payment_url);
  const sales = [
    await session.call("echo"),
    await shop.stranger.call("echo", { payment_key: offer.key }),
    await shop.stranger.with({ "x-api-key": buyer.issued.key }).call("echo"),
    await buyer.call("log", { text: `connecting with ${SERVER_TOKEN}` }),
  ];
  expect(sales.filter(({ receipt }) => receipt)).toHaveLength(4);
  await until("the line is logged", async () => (await tollbar.run("server", "logs", "shop")).includes("connecting"));

  const credentials = [buyer.issued.key, `${offer.key}`, `${session.headers["mcp-session-id"]}`];
  return { ...shop, credentials, secrets: [...credentials, SERVER_TOKEN, OWNERS_TOKEN, provider.secret] };
}

const foundIn = (text: string, secrets: string[]) => secrets.filter((secret) => text.includes(secret));

test("secrets stay home: no key or session id is stored, and only the owner can open the data folder", async () => {
  const { tollbar, credentials } = await plantSecrets();
  await tollbar.owner.end("SIGKILL");

  expect([...credentials, OWNERS_TOKEN].flatMap((secret) => filesHolding(tollbar, secret))).toEqual([]);
  expect(statSync(tollbar.dataDir).mode & 0o077).toBe(0);
});

test("secrets stay home: none is in a log, the feed or a listing", async () => {
  const { tollbar, secrets } = await plantSecrets();
  const commands = [
    "server logs shop",
    "feed --once",
    "server list",
    "status",
    "rail list",
    "buyer list",
    "payment list",
  ];
  for (const words of commands.map((command) => command.split(" "))) {
    const printed = await Promise.all([tollbar.run(...words), tollbar.run("--json", ...words)]);
    expect.soft(foundIn(printed.join(), secrets), words.join(" ")).toEqual([]);
  }

  const { stdout, stderr } = await tollbar.owner.end("SIGTERM");
  expect(foundIn(stdout + stderr, secrets)).toEqual([]);
});

test("secrets stay home: none is in the process list", async () => {
  const { tollbar, secrets } = await plantSecrets();
  const list = [tollbar.owner.pid, ...descendants(tollbar.owner.pid)].map(commandLine).join("\n");

  expect(list).toContain("server.js");
  expect(foundIn(list, secrets)).toEqual([]);
});

test("secrets stay home: a server gets what its owner set, and nobody else's credential", async () => {
  const { fixture, secrets } = await plantSecrets();

  expect(foundIn(JSON.stringify([fixture.starts(), fixture.received()]), secrets)).toEqual([SERVER_TOKEN]);
  expect(fixture.starts()[0]?.env.API_TOKEN).toBe(SERVER_TOKEN);
  expect(fixture.starts()[0]?.env).not.toHaveProperty("TOLLBAR_DATA_DIR");
});

test("secrets stay home: the arguments and result of a delivered call are not written to disk", async () => {
  const { tollbar, newBuyer } = await openShop();
  expect((await (await newBuyer()).call("echo", { text: "a private matter" })).said).toBe("a private matter");
  await tollbar.owner.end("SIGKILL");

  expect(filesHolding(tollbar, "a private matter")).toEqual([]);
});
