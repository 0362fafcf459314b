import type { BuyerView, PlanView } from "../../ui/src/api/generated";
import { readPage } from "../manual/pages";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

/** A new Tollbar on which a guide's closing commands have been run as they are written. `guide` is its heading. */
export async function afterCommandsOf(guide: string): Promise<Tollbar> {
  const sections = readPage("docs/start/examples.md").split("\n## ");
  const section = sections.find((text) => text.startsWith(`${guide}\n`)) ?? "";
  const commands = /```sh\n([^`]+)```\s*$/.exec(section)?.[1];
  if (!commands) throw new Error(`${guide} does not end with commands.`);
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  const script = `tollbar() { "$0" "$@"; }\n${commands}`;
  await new Program("sh", ["-ec", script, binaryPath("tollbar")], { env: tollbar.env }).output();
  return tollbar;
}

/** All that a guide sets up, without what differs from one run to the next. */
export async function setupOf(tollbar: Tollbar, server: string) {
  const items = await tollbar.json<{ name: string }[]>("price", "list", server);
  const buyers = await tollbar.json<BuyerView[]>("buyer", "list");
  const view = await tollbar.server(server);
  return {
    private: view?.private,
    freeCostCap: view?.free_cost_cap_micros,
    plans: await Promise.all(items.map(({ name }) => tollbar.json<PlanView>("price", "show", server, name))),
    invited: buyers
      .filter(({ keys }) => keys.some(({ origin }) => origin === "owner"))
      .map((buyer) => [buyer.label, buyer.discount_percent, buyer.daily_cap_micros, buyer.keys[0]?.servers]),
  };
}
