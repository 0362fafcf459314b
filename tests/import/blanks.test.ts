import { expect, test } from "vitest";
import { ProtocolFixture } from "../support/protocol-fixture";
import { config, newOwner, SECRET } from "./owner";

const BLANKS = {
  API_KEY: "",
  SLACK_BOT_TOKEN: "xoxb-your-bot-token",
  NOTION: "ntn_****",
  OPENAI: "sk-...",
  STRIPE_KEY: "STRIPE_SECRET_KEY",
  TEAM: "REPLACE_ME",
  MEMORY_FILE: "/path/to/memory.jsonl",
  SITE: "https://your-team.example.com",
};

test("a README's blanks are asked for, and are never saved as values", async () => {
  const { tollbar, write, entry, save, saved, launch } = newOwner();
  const file = write("mcp.json", config({ shop: entry({ env: BLANKS }) }));
  const names = Object.keys(BLANKS).sort();

  expect(await tollbar.refusal("server", "import", file)).toContain(`needs a value for ${names.join(", ")}`);
  expect(await saved()).toEqual([]);
  await save(file, ...names.flatMap((name) => ["--env", `${name}=real ${name}`]));
  expect((await launch("shop"))?.env).toMatchObject(Object.fromEntries(names.map((name) => [name, `real ${name}`])));
});

test("blanks among the arguments are asked for, also inside JSON", async () => {
  const { write, entry, preview, save, saved, launch } = newOwner();
  const file = write("mcp.json", config({ shop: entry({}, "/path/to/files", "--config", '{"apiKey":"YOUR_KEY"}') }));

  expect((await preview(file)).servers).toMatchObject([
    { variables: [{ name: "path_to_files" }, { name: "API_KEY" }] },
  ]);
  await save(file, "--env", "path_to_files=/srv/files", "--env", `API_KEY=${SECRET}`);
  expect((await saved())[0]?.args.slice(-3)).toEqual(["/srv/files", "--config", '{"apiKey":"{env:ARG_API_KEY}"}']);
  expect((await launch("shop"))?.args).toEqual(["/srv/files", "--config", `{"apiKey":"${SECRET}"}`]);
});

test("a header with a scheme and no token is asked for", async () => {
  const { tollbar, paste } = newOwner();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await remote.listen();
  const far = { url: remote.url(), headers: { Authorization: "Bearer" } };
  await paste(config({ far }), "--env", `Authorization=${SECRET}`);
  await tollbar.run("server", "start", "far");

  expect(remote.httpRequests().at(-1)?.headers.authorization).toBe(`Bearer ${SECRET}`);
});

test("--env types over a value that looks real, and can leave a key empty on purpose", async () => {
  const { write, entry, save, launch } = newOwner();
  const servers = { shop: entry({ env: { REGION: "us", API_KEY: "" } }), other: { command: "other-mcp" } };
  const report = await save(write("mcp.json", config(servers)), "--env", "REGION=eu", "--env", "API_KEY=");

  expect(report.problems).toEqual([]);
  expect((await launch("shop"))?.env).toMatchObject({ REGION: "eu", API_KEY: "" });
});
