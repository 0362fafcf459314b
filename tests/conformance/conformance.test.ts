import { expect, test } from "vitest";
import { connectSdk2, HANDSHAKE, type Revision, STATELESS } from "../clients/connect";
import { pythonWithSdk } from "../clients/installed";
import { testsPath } from "../support/paths";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { runSuite } from "./suite";

const FIXTURE = [pythonWithSdk(2), "-c", "from mcp_everything_server.server import mcp; mcp.run('stdio')"];
const HANDSHAKE_ONLY_FIXTURE = [process.execPath, testsPath("conformance/handshake-only.js"), ...FIXTURE];

/** The fixture's tools for these return `input_required`, which its SDK refuses to send in 2025-11-25. */
const NEED_A_STATELESS_SERVER = [
  "basic-elicitation",
  "basic-sampling",
  "basic-list-roots",
  "request-state",
  "multiple-input-requests",
  "multi-round",
  "non-tool-request",
  "result-type",
  "tampered-state",
  "capability-check",
].map((name) => `input-required-result-${name}`);

/**
 * Python takes longer to start than some checks wait. An older server has processes for each set of
 * capabilities, so this starts some for both sets that those checks declare.
 */
async function fillPool(url: string, revision: Revision): Promise<void> {
  const sets = [{}, { elicitation: {} }];
  const clients = await Promise.all(sets.map((capabilities) => connectSdk2(url, revision, { capabilities })));
  await Promise.all(clients.map((client) => times(2, () => client.callTool({ name: "test_simple_text" }))));
  await Promise.all(clients.map((client) => client.close()));
}

async function score(revision: Revision, command: string[]) {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  const flags = ["--isolation", "exclusive", "--env", `PYTHONPATH=${testsPath(".cache/conformance-fixture")}`];
  await tollbar.run("server", "add", "fixture", ...flags, "--", ...command);
  await tollbar.run("price", "set", "fixture", "--all", "free");
  const url = `${tollbar.origin}/mcp/fixture`;
  await fillPool(url, revision);

  const serverRevision = (await tollbar.server("fixture"))?.revision;
  return { serverRevision, ...(await runSuite(url, revision, tollbar.folder("results"))) };
}

test.for([
  [30, HANDSHAKE],
  [37, STATELESS],
] as const)("all %i scenarios that %s requires pass through Tollbar", async ([required, revision]) => {
  const { passed, misses } = await score(revision, FIXTURE);

  expect(misses).toEqual({});
  expect(passed).toBe(required);
});

test("a server that speaks only 2025-11-25 passes 27 of the 37 scenarios of 2026-07-28 through Tollbar", async () => {
  const { serverRevision, passed, misses } = await score(STATELESS, HANDSHAKE_ONLY_FIXTURE);

  expect(serverRevision).toBe(HANDSHAKE);
  expect(misses).toEqual(Object.fromEntries(NEED_A_STATELESS_SERVER.map((name) => [name, expect.anything()])));
  expect(passed).toBe(27);
});
