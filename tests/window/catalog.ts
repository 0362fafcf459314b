import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ListedFixture, SCHEMA } from "../support/listed-fixture";
import { Tollbar } from "../support/tollbar";

/** A Tollbar whose server `shop` lists these tools, at a cent each. */
export async function tollbarListing(tools: { name: string; description: string; inputSchema?: object }[]) {
  const tollbar = Tollbar.forTest();
  const folder = tollbar.folder("listed");
  writeFileSync(join(folder, "tools.json"), JSON.stringify(tools.map((tool) => ({ inputSchema: SCHEMA, ...tool }))));
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", "--", ...new ListedFixture(folder).command);
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  return tollbar;
}
