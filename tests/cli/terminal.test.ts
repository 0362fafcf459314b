import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const ESCAPE = "\u001b";

/** What a shell prints for this line on a pseudo-terminal, where `tollbar` is on the path. */
async function atTerminal(tollbar: Tollbar, line: string, more: NodeJS.ProcessEnv = {}): Promise<string> {
  const PATH = `${dirname(binaryPath("tollbar"))}:${tollbar.env.PATH}`;
  const env = { ...tollbar.env, PATH, SHELL: "/bin/bash", TERM: "xterm", ...more };
  const script = new Program("script", ["-qc", `stty cols 200 rows 50; ${line}`, "/dev/null"], {
    env,
    cwd: tollbar.home,
  });
  return script.output();
}

test.for(["server list", "feed --once", "server start nowhere", "--help"])(
  "`%s` has colour on a terminal only, and never with NO_COLOR",
  async (command) => {
    const { tollbar, stranger } = await openShop();
    await stranger.call("echo");

    expect(await atTerminal(tollbar, `tollbar ${command}`)).toContain(`${ESCAPE}[`);
    expect(await atTerminal(tollbar, `tollbar ${command}`, { NO_COLOR: "1" })).not.toContain(ESCAPE);
    expect(await atTerminal(tollbar, `tollbar ${command} 2>&1 | cat`)).not.toContain(ESCAPE);
  },
);

test("JSON has no colour on a terminal", async () => {
  const { tollbar } = await openShop();

  expect(JSON.parse(await atTerminal(tollbar, "tollbar --json server list"))).toMatchObject([{ state: "running" }]);
});

test("text from servers and configs cannot steer a terminal", async () => {
  const { tollbar, newBuyer } = await openShop();
  const text = `marker${ESCAPE}]0;title\u0007\u009b2J`;
  await (await newBuyer()).call("log", { text });
  writeFileSync(join(tollbar.home, "mcp.json"), JSON.stringify({ good: { command: "a", args: [text] }, [text]: {} }));
  writeFileSync(join(tollbar.home, "arguments"), JSON.stringify({ text }));

  for (const command of ["server logs shop", "server import mcp.json", 'try shop echo "$(cat arguments)"']) {
    const shown = await atTerminal(tollbar, `tollbar ${command}`);
    expect(shown, command).toContain("marker");
    for (const control of [`${ESCAPE}]`, "\u0007", "\u009b"]) expect(shown, command).not.toContain(control);
  }
});

test("import asks at a terminal for a missing variable, and does not show what is typed", async () => {
  const tollbar = Tollbar.forTest();
  writeFileSync(join(tollbar.home, "mcp.json"), '{"notes": {"command": "a", "env": {"TOKEN": "<YOUR_TOKEN>"}}}');
  const typist = 'until stty -a </dev/tty | grep -q " -echo "; do sleep 0.05; done; echo typed-secret >keys';
  const line = `(${typist}) & "${binaryPath("tollbar")}" server import mcp.json`;
  const words = ["-c", 'mkfifo keys && exec script -qec "$0" /dev/null <>keys', line];
  const shown = await new Program("sh", words, { env: tollbar.env, cwd: tollbar.home }).output();

  expect(shown).toContain("notes needs TOKEN");
  expect(shown).not.toContain("typed-secret");
  expect(filesHolding(tollbar, "typed-secret")).toHaveLength(1);
});

test("completions load in bash, and complete commands and options", async () => {
  const complete = (words: string[]) =>
    `COMP_WORDS=(tollbar ${words.join(" ")}); COMP_CWORD=${words.length}
     _tollbar tollbar ${words.at(-1)} ${words.at(-2)}; echo "\${COMPREPLY[*]}"`;
  const lines = ["source <(tollbar completions bash)", complete(["server", "imp"]), complete(["export", "--out"])];

  expect(await atTerminal(Tollbar.forTest(), lines.join("\n"))).toBe("import\r\n--output\r\n");
});

test.for(["zsh", "fish", "powershell", "elvish"])("there are completions for %s", async (shell) => {
  expect(await Tollbar.forTest().run("completions", shell)).toContain("earnings");
});

test.for(["server add", "server import", "price set", "earnings", "calls", "export", "completions"])(
  "the help of `%s` has an example",
  async (command) => {
    const help = await Tollbar.forTest().run(...command.split(" "), "--help");

    expect(help.split(/^Examples?:$/m)[1]).toContain(`tollbar ${command} `);
  },
);

test("the first sale in the help works as it is written", async () => {
  const tollbar = Tollbar.forTest();
  const [, lines = ""] = (await tollbar.run("--help")).split("A first sale:\n");

  expect(await atTerminal(tollbar, `set -e\n${lines}`, { NO_COLOR: "1" })).toMatch(/Earned +\$0\.01/);
});
