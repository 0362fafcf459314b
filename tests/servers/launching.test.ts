import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Fixture } from "../support/fixture";
import { Tollbar } from "../support/tollbar";

test("a server gets its arguments, variables and folder exactly as given, also after a restart", async () => {
  const tollbar = Tollbar.forTest();
  const [fixture, cwd] = [new Fixture(tollbar.folder("fixture")), tollbar.folder("home/My Data")];
  const args = ["C:\\My Data\\srv.py", "--json", "a b", "$HOME", ""];
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", "--env", "A=b=c d", "--cwd", "My Data", "--", ...fixture.command, ...args);
  await tollbar.restart();

  const start = { args, cwd, env: { A: "b=c d" } };
  expect(fixture.starts()).toMatchObject([start, start]);
});

test("a command that only the login shell's PATH holds is found, and finds its own interpreter", async () => {
  const tollbar = Tollbar.forTest();
  const [fixture, bin] = [new Fixture(tollbar.folder("fixture")), tollbar.folder("home/.nvm/bin")];
  symlinkSync(process.execPath, join(bin, "managed-node"));
  writeFileSync(join(bin, "managed-npx"), '#!/bin/sh\nexec managed-node "$@"\n', { mode: 0o755 });
  writeFileSync(join(tollbar.home, ".profile"), 'echo Welcome\nexport PATH="$HOME/.nvm/bin:$PATH"\n');
  tollbar.env.PATH = "/usr/bin:/bin";
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", "--", "managed-npx", ...fixture.command.slice(1));
  await tollbar.restart();

  expect((await tollbar.server("shop"))?.state).toBe("running");
  expect((await tollbar.attempt("server", "add", "typo", "--", "managed-npz")).stderr).toContain(bin);
});
