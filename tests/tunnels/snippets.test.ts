import { expect, onTestFinished, test } from "vitest";
import type { Snippet } from "../../ui/src/api/generated";
import { Caller } from "../support/caller";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { publishServer } from "../support/publish";
import { openShop, PRICE } from "../support/shop";
import type { Tollbar } from "../support/tollbar";
import { startWalletWorld } from "../wallets/support/rail";
import { openSshShop } from "./support/ssh-shop";

const URL = "https://mcp.tollbar.test/mcp/shop";
const SIGN_IN_URL = "https://mcp.tollbar.test/connect/shop";
const headers = { Authorization: "Bearer YOUR_KEY" };

function snippet(tollbar: Tollbar, client: string): Promise<string> {
  return tollbar.run("publish", "snippets", "shop", "--client", client);
}

async function publishedShop(): Promise<Tollbar> {
  const { tollbar } = await openShop();
  await tollbar.run("publish", "address", "https://mcp.tollbar.test", "--port", "0");
  await publishServer(tollbar, "shop");
  return tollbar;
}

test("the curl snippet lists the tools through the tunnel", async () => {
  const { tollbar, host, newBuyer } = await openSshShop();
  const command = (await snippet(tollbar, "curl")).replace("YOUR_KEY", (await newBuyer("1", "--live")).issued.key);
  const env = { PATH: process.env.PATH, HOME: tollbar.home, CURL_CA_BUNDLE: host.caFile };
  expect(command).toContain(`'${host.address}/mcp/shop'`);

  const { result } = JSON.parse(await new Program("sh", ["-c", command], { env }).output());
  expect(result.tools).toContainEqual(expect.objectContaining({ name: "echo" }));
});

test("each client's snippet parses, and holds the public URL and the key's header", async () => {
  const tollbar = await publishedShop();
  const args = ["-y", "mcp-remote", URL, "--header", expect.stringMatching(/^Authorization:\$\{AUTH\}$/)];
  const configs = {
    "Claude Desktop": { mcpServers: { shop: { command: "npx", args, env: { AUTH: headers.Authorization } } } },
    Cursor: { mcpServers: { shop: { url: URL, headers } } },
    "VS Code": { servers: { shop: { type: "http", url: URL, headers } } },
    Windsurf: { mcpServers: { shop: { serverUrl: URL, headers } } },
    Zed: { context_servers: { shop: { url: URL, headers } } },
    "Gemini CLI": { mcpServers: { shop: { httpUrl: URL, headers } } },
  };
  for (const [client, config] of Object.entries(configs)) {
    expect(JSON.parse(await snippet(tollbar, client)), client).toEqual(config);
  }

  const tomlToJson = "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.stdin.read())))";
  const codex = await new Program("python3", ["-c", tomlToJson], { stdin: await snippet(tollbar, "Codex") }).output();
  expect(JSON.parse(codex)).toEqual({ mcp_servers: { shop: { url: URL, http_headers: headers } } });

  const words = await new Program("sh", ["-c", `printf '%s|' ${await snippet(tollbar, "Claude Code")}`]).output();
  expect(words).toBe(`claude|mcp|add|--transport|http|shop|${URL}|--header|Authorization: Bearer YOUR_KEY|`);
});

test("no snippet holds a path or a loopback address of the seller's, and wallets come with their rail", async () => {
  const [tollbar, world] = await Promise.all([publishedShop(), startWalletWorld()]);
  const all = () => tollbar.json<Snippet[]>("publish", "snippets", "shop");
  expect(await all()).toHaveLength(12);
  await world.addRail(tollbar).output();
  const snippets = await all();
  expect(snippets).toHaveLength(14);
  expect(snippets[0]).toMatchObject({ client: "Sign-in URL", text: SIGN_IN_URL });

  const texts = [...snippets.map(({ text }) => text), await tollbar.run("publish", "server-json", "shop")];
  for (const [index, text] of texts.entries()) {
    expect(text).toContain(index < 3 ? SIGN_IN_URL : URL);
    for (const own of [tollbar.scratch, testsPath(".."), process.execPath, "127.0.0.1"])
      expect(text).not.toContain(own);
  }
});

test.each(["x402", "MPP"])("the %s program pays for a call on the test chain", async (wallet) => {
  const [{ tollbar }, world] = await Promise.all([openShop(), startWalletWorld()]);
  const [payer] = await Promise.all([world.newPayer(), world.addRail(tollbar).output()]);
  const call = 'console.log(JSON.stringify(await client.callTool({ name: "echo", arguments: { text: "bought" } })));';
  // Closing the client aborts its stream of notices, which at times ends in a rejection that nothing handles.
  const stdin = `${await snippet(tollbar, wallet)}\n${call}\nprocess.exit(0);`;
  const env = { WALLET_PRIVATE_KEY: payer.privateKey };

  const program = new Program(process.execPath, ["--input-type=module"], { cwd: testsPath(), env, stdin });
  onTestFinished(async () => void (await program.end("SIGKILL")));
  expect(await program.output()).toContain('"text":"bought"');
  expect(await world.chain.balanceOf(world.seller)).toBe(PRICE);
});

test("the documented proxy passes both wallets' challenges", async () => {
  const [{ tollbar, host }, world] = await Promise.all([openSshShop(), startWalletWorld(8453)]);
  await world.addRail(tollbar, { flags: ["--live"] }).output();
  const answer = await new Caller(`${host.address}/mcp/shop/402`).call("echo", {}, { agent: host.agent });

  expect(answer.status).toBe(402);
  expect(Object.keys(answer.headers)).toEqual(expect.arrayContaining(["payment-required", "www-authenticate"]));
});
