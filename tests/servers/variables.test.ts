import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp, restore, takeOver } from "../backups/support";
import { filesHolding } from "../support/data-folder";
import { ProtocolFixture } from "../support/protocol-fixture";
import { openShop, type Shop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const KEY = "Zk3j9XqL0pW7vB2nR8tY";

const asFlags = (env: Record<string, string>) =>
  Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);

async function shown(tollbar: Tollbar): Promise<Record<string, string | null>> {
  const variables = (await tollbar.server("shop"))?.variables ?? [];
  return Object.fromEntries(variables.map(({ name, secret, value }) => [name, secret ? "(secret)" : value]));
}

/** What the owner reads in the log after the server has printed this. */
async function logged({ tollbar, newBuyer }: Shop, text: string): Promise<string> {
  await (await newBuyer()).call("log", { text: `<${text}>` });
  const printed = async () => (await tollbar.run("server", "logs", "shop")).match(/<(.*)>/)?.[1];
  await expect.poll(printed).toBeDefined();
  return (await printed()) ?? "";
}

test("a variable's name and shape make it secret or plain, and only a secret is hidden and masked", async () => {
  const plain = { DATASET: "customers", LOG_LEVEL: "verbose", NOTES: "/srv/notes/today.jsonl" };
  const secret = { API_KEY: "opensesame", UPSTREAM: KEY, DATABASE_URL: "postgres://reader:hunter22@db/shop" };
  const shop = await openShop({ flags: asFlags({ ...plain, ...secret }) });
  const { tollbar, fixture } = shop;

  expect(await shown(tollbar)).toEqual({
    ...plain,
    API_KEY: "(secret)",
    UPSTREAM: "(secret)",
    DATABASE_URL: "(secret)",
  });
  expect((await tollbar.server("shop"))?.env_names).toEqual(Object.keys({ ...plain, ...secret }).sort());
  expect(fixture.starts()[0]?.env).toMatchObject({ ...plain, ...secret });
  expect(await logged(shop, `customers verbose ${plain.NOTES} opensesame ${KEY} reader hunter22`)).toBe(
    `customers verbose ${plain.NOTES} [secret] [secret] reader [secret]`,
  );
  for (const value of Object.values(secret)) {
    expect(filesHolding(tollbar, value)).toEqual([join(tollbar.dataDir, "secrets.json")]);
  }
});

test("an id is plain however random it looks, unless its name says that it unlocks something", async () => {
  const ids = [
    "3f2504e0-4f89-11d3-9a0c-0305e82c3301",
    "668d797c76fa49349b05ad288df2d136",
    "appK7x2Qm9Zr4Lp8W",
  ] as const;
  const shop = await openShop();
  const words = ["--database-id", ids[1], "--config", JSON.stringify({ baseId: ids[2] })];
  const env = asFlags({ TENANT_ID: ids[0], WOLFRAM_APP_ID: KEY });
  await shop.tollbar.run("server", "set", "shop", ...env, "--", ...shop.fixture.command, ...words);

  expect(await shown(shop.tollbar)).toEqual({ TENANT_ID: ids[0], WOLFRAM_APP_ID: "(secret)" });
  expect(await logged(shop, `${ids.join(" ")} ${KEY}`)).toBe(`${ids.join(" ")} [secret]`);
});

test("the key inside a variable of JSON is masked when it is printed alone", async () => {
  const shop = await openShop({ flags: ["--env", 'CONFIG={"region": "europe-west", "apiKey": "opensesame"}'] });

  expect(await logged(shop, "europe-west opensesame")).toBe("europe-west [secret]");
});

test("the owner makes a variable secret or plain without typing its value, and a new value keeps that choice", async () => {
  const shop = await openShop({ flags: asFlags({ DATASET: "customers", PUBLIC_KEY: "published" }) });
  const { tollbar, fixture } = shop;
  await tollbar.run("server", "set", "shop", "--secret", "DATASET", "--plain", "PUBLIC_KEY");

  expect(await shown(tollbar)).toEqual({ DATASET: "(secret)", PUBLIC_KEY: "published" });
  expect(await logged(shop, "customers published")).toBe("[secret] published");
  expect(filesHolding(tollbar, "customers")).toEqual([join(tollbar.dataDir, "secrets.json")]);

  const next = { DATASET: "suppliers", PUBLIC_KEY: "reissued" };
  await tollbar.run("server", "set", "shop", ...asFlags(next), "--", ...fixture.command);
  await tollbar.restart();
  expect(await shown(tollbar)).toEqual({ DATASET: "(secret)", PUBLIC_KEY: "reissued" });
  expect(fixture.starts().at(-1)?.env).toMatchObject(next);
});

test("a stopped server's variable is made secret without starting it, and is masked once it runs", async () => {
  const shop = await openShop({ flags: ["--env", "DATASET=customers"] });
  const { tollbar, fixture } = shop;
  await tollbar.run("server", "stop", "shop");
  await tollbar.run("server", "set", "shop", "--secret", "DATASET");
  expect(fixture.starts()).toHaveLength(1);

  await tollbar.run("server", "start", "shop");
  expect(await logged(shop, "customers")).toBe("[secret]");
});

test("a plain variable that is given a key becomes secret, and one can be removed", async () => {
  const { tollbar, fixture } = await openShop({ flags: ["--env", "MODE=fast", "--secret", "TEAM=blue"] });
  expect(await shown(tollbar)).toEqual({ MODE: "fast", TEAM: "(secret)" });

  await tollbar.run("server", "set", "shop", "--env", `MODE=${KEY}`, "--unset-env", "TEAM");
  expect(await shown(tollbar)).toEqual({ MODE: "(secret)" });
  expect(fixture.starts().at(-1)?.env).not.toHaveProperty("TEAM");
  expect(await tollbar.refusal("server", "set", "shop", "--plain", "TEAM")).toContain('no variable named "TEAM"');
  expect(await tollbar.refusal("server", "set", "shop", "--plain", "MODE", "--secret", "MODE")).toContain("both");
});

test("a backup without a passphrase holds the plain variables and no secret", async () => {
  const { tollbar, fixture } = await openShop({ flags: asFlags({ DATASET: "customers", API_KEY: KEY }) });
  const { path, left_out } = await backUp(tollbar);
  expect([readFileSync(path).includes(KEY), left_out]).toEqual([false, ["For the server shop: API_KEY"]]);

  const { target } = await takeOver(tollbar, path);
  await target.run("server", "set", "shop", "--env", "API_KEY=again");
  expect(fixture.starts().at(-1)?.env).toMatchObject({ DATASET: "customers", API_KEY: "again" });
});

test("a backup from before a variable was made plain restores whole in its own folder", async () => {
  const { tollbar } = await openShop({ flags: ["--secret", "DATASET=customers"] });
  const { path } = await backUp(tollbar);
  await tollbar.run("server", "set", "shop", "--plain", "DATASET");
  await tollbar.owner.end("SIGTERM");

  expect((await restore(tollbar, path)).left_out).toEqual([]);
});

test("a remote server's ordinary query and header values are not masked", async () => {
  const tollbar = Tollbar.forTest();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await Promise.all([remote.listen(), tollbar.serve()]);
  const flags = ["--url", remote.url("/mcp?format=markdown"), "--header", "X-Region: europe-west"];
  await tollbar.run("server", "add", "far", ...flags);
  await tollbar.run("price", "set", "far", "--all", "free");

  expect(await tollbar.run("try", "far", "echo", '{"text": "markdown europe-west"}')).toContain("markdown europe-west");
});
