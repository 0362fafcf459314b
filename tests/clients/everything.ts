import { testsPath } from "../support/paths";
import { Tollbar } from "../support/tollbar";

/** Sells the MCP project's reference server, as it comes from npm, at two cents a call. */
export async function sellEverything() {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", "everything", "--", testsPath("node_modules/.bin/mcp-server-everything"));
  await tollbar.run("price", "set", "everything", "--all", "0.02");
  return { tollbar, url: `${tollbar.origin}/mcp/everything` };
}

export const ONE_SALE = { paid_calls: 1, earned_micros: 20_000 };
