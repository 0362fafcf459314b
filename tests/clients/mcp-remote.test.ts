import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import type { Tollbar } from "../support/tollbar";
import { buyInSession, buyWithPaymentKey } from "./buying";
import { connectSdk1 } from "./connect";
import { ECHO, ONE_SALE, PAID, sellEverything } from "./everything";
import { npmProgram } from "./installed";

/** A host that can only launch commands. Only a 401 makes mcp-remote want a browser, and it is given none. */
function connectOverStdio(tollbar: Tollbar, ...args: string[]) {
  return connectSdk1(
    new StdioClientTransport({
      command: process.execPath,
      args: [npmProgram("mcp-remote"), ...args],
      env: { HOME: tollbar.home, BROWSER: "false", MCP_REMOTE_CONFIG_DIR: tollbar.folder("mcp-remote") },
      stderr: "ignore",
    }),
  );
}

test("a stdio-only host buys through mcp-remote with a plain retry", async () => {
  const { tollbar, url } = await sellEverything();

  expect(await buyInSession(await connectOverStdio(tollbar, url), ECHO)).toMatchObject(PAID.tool);
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});

test("a stdio-only host buys with payment_key when mcp-remote chooses the revision", async () => {
  const { tollbar, url } = await sellEverything();
  const host = await connectOverStdio(tollbar, url, "--protocol", "auto");

  expect(await buyWithPaymentKey(host, ECHO)).toMatchObject(PAID.tool);
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});

test("a stdio-only host spends the credit of a key that mcp-remote sends as a header", async () => {
  const { tollbar, url, newKey } = await sellEverything();
  const host = await connectOverStdio(tollbar, url, "--header", `Authorization: Bearer ${await newKey()}`);

  expect(await host.callTool(ECHO)).toMatchObject(PAID.tool);
  expect((await tollbar.earnings()).paid_calls).toBe(1);
});
