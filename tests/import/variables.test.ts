// biome-ignore-all lint/suspicious/noTemplateCurlyInString: hosts write their variables this way
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { ProtocolFixture } from "../support/protocol-fixture";
import { config, namesIn, newOwner, SECRET } from "./owner";

test.for([
  ["${TOKEN}", ".claude.json"],
  ["${env:TOKEN}", ".cursor/mcp.json"],
  ["${input:TOKEN}", ".config/Code/User/mcp.json"],
  ["$TOKEN", ".gemini/settings.json"],
  ["<YOUR_TOKEN>", ".config/Claude/claude_desktop_config.json"],
  ["your-token-here", ".codeium/windsurf/mcp_config.json"],
] as const)("%s in ~/%s is asked for, and its value reaches the server", async ([reference, path]) => {
  const { tollbar, write, entry, save, saved, launch } = newOwner();
  write(path, config({ shop: entry({ env: { TOKEN: reference } }) }));

  expect(await tollbar.refusal("server", "import")).toContain("shop needs a value for TOKEN");
  expect(await saved()).toEqual([]);
  await tollbar.start(["server", "import"], { env: { TOKEN: SECRET } }).output();
  expect((await launch("shop"))?.env.TOKEN).toBe(SECRET);
  expect(namesIn(await save("--dry-run"))).toEqual([]);
});

test("defaults, folders and numbers are filled in, and a dollar sign in a password stays", async () => {
  const { tollbar, write, entry, save, launch } = newOwner();
  const cwd = tollbar.folder("project");
  const env = { LEVEL: "${LEVEL:-info}", NOTES: "${userHome}/notes", PASSWORD: "pa$word", WORKERS: 4, DEBUG: true };
  await save(write(join(cwd, ".cursor/mcp.json"), config({ shop: entry({ env }, "${workspaceFolder}/src") })));

  expect(await launch("shop")).toMatchObject({
    cwd,
    args: [`${cwd}/src`],
    env: { LEVEL: "info", NOTES: `${tollbar.home}/notes`, PASSWORD: "pa$word", WORKERS: "4", DEBUG: "true" },
  });
});

test("Claude Desktop fills in no variable, so neither does its import", async () => {
  const { write, entry, save, launch } = newOwner();
  write(".config/Claude/claude_desktop_config.json", config({ shop: entry({ env: { A: "${B}" } }, "${C}") }));
  await save();

  expect(await launch("shop")).toMatchObject({ args: ["${C}"], env: { A: "${B}" } });
});

test("VS Code's inputs bring their descriptions, and its envFile is read", async () => {
  const { tollbar, write, entry, preview, save, launch } = newOwner();
  write("project/.env", "FROM_FILE=yes\n");
  const inputs = [{ type: "promptString", id: "git-pat", description: "Your Git token", password: true }];
  const shop = entry({ envFile: "${workspaceFolder}/.env" }, "--pat=${input:git-pat}");
  const path = write("project/.vscode/mcp.json", { inputs, servers: { shop } });

  const variables = [{ name: "git_pat", description: "Your Git token", required: true }];
  expect((await preview(path)).servers).toMatchObject([{ variables }]);
  tollbar.env.git_pat = SECRET;
  await save(path);
  expect(await launch("shop")).toMatchObject({ args: [`--pat=${SECRET}`], env: { FROM_FILE: "yes" } });
  expect(namesIn(await save(path)), "a second import").toEqual([]);
});

test("the variables that Codex names reach a command, and a remote server as headers", async () => {
  const { tollbar, fixture, write, save, launch } = newOwner();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await remote.listen();
  const [command, ...args] = fixture.command;
  write(
    ".codex/config.toml",
    `[mcp_servers.shop]\ncommand = '${command}'\nargs = ${JSON.stringify(args)}\nenv_vars = ["REGION"]
     [mcp_servers.far]\nurl = "${remote.url()}"\nbearer_token_env_var = "TOKEN"\nenv_http_headers = { X-Team = "TEAM" }`,
  );
  await save("--env-file", write(".env", `TOKEN=${SECRET}\nTEAM=blue\nREGION=eu\n`));

  expect(remote.httpRequests()).toEqual([]);
  const env = (await launch("shop"))?.env;
  expect([env?.REGION, env?.TOKEN]).toEqual(["eu", undefined]);
  await tollbar.run("server", "start", "far");
  expect(remote.httpRequests().at(-1)?.headers).toMatchObject({ authorization: `Bearer ${SECRET}`, "x-team": "blue" });
});

test("a server gets none of a .env file's secrets for one that was left out", async () => {
  const { write, entry, save, launch } = newOwner();
  const other = { command: "other-mcp", env: { TOKEN: "${env:TOKEN}" }, disabled: true };
  write(".cursor/mcp.json", config({ other, shop: entry() }));
  await save("--env-file", write(".env", `TOKEN=${SECRET}\n`));

  expect((await launch("shop"))?.env).not.toHaveProperty("TOKEN");
});

test.for([
  ["--api-key", SECRET],
  [`--access-token=${SECRET}`],
  ["--key", SECRET],
  [`postgres://me:${SECRET}@127.0.0.1/shop`],
  [`--db=postgres://me:${SECRET}@127.0.0.1/shop`],
  ["--header", `Authorization: Bearer ${SECRET}`],
  ["-e", `GITHUB_TOKEN=${SECRET}`],
  [`http://127.0.0.1:9/mcp?key=${SECRET}`],
])("the secret in the argument %s reaches the server, and only the file of secrets holds it", async (args) => {
  const { tollbar, write, entry, launch } = newOwner();
  write(".cursor/mcp.json", config({ shop: entry({ env: { TOKEN: `${SECRET}-2` } }, ...args) }));
  const printed = [];
  for (const command of ["server import --dry-run", "--json server import", "--json server list"]) {
    const { stdout, stderr } = await tollbar.attempt(...command.split(" "));
    printed.push(stdout, stderr);
  }

  expect(await launch("shop")).toMatchObject({ args, env: { TOKEN: `${SECRET}-2` } });
  expect(printed.join("\n")).not.toContain(SECRET);
  expect(filesHolding(tollbar, SECRET)).toEqual([join(tollbar.dataDir, "secrets.json")]);
});

test("a secret in a remote server's URL or header is neither printed nor among the settings", async () => {
  const { tollbar, paste, saved } = newOwner();
  const far = { url: `http://127.0.0.1:9/mcp?key=${SECRET}`, headers: { "X-Key": SECRET } };

  expect(JSON.stringify([await paste(config({ far })), await saved()])).not.toContain(SECRET);
  expect(filesHolding(tollbar, SECRET)).toEqual([join(tollbar.dataDir, "secrets.json")]);
});
