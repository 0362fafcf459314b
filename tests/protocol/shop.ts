import type { ItemView } from "../../ui/src/api/generated";
import type { Caller } from "../support/caller";
import { type Manner, ProtocolFixture } from "../support/protocol-fixture";
import { customersOf, type ShopOptions } from "../support/shop";
import { Tollbar } from "../support/tollbar";

export interface Setup extends Manner, ShopOptions {
  /** Of everything that the server offers. With `null` no price is set. */
  price?: string | null;
}

/** A running Tollbar that sells the protocol fixture as `shop`, at a cent a call. */
export async function openProtocolShop({
  tollbar = Tollbar.forTest(),
  flags = [],
  price = "0.01",
  ...manner
}: Setup = {}) {
  const fixture = new ProtocolFixture(tollbar.folder("shop"), manner);
  const isRemote = (manner.transport ?? "stdio") !== "stdio";
  await Promise.all([tollbar.serve(), isRemote && fixture.listen()]);
  const source = isRemote ? ["--url", fixture.url()] : ["--", ...fixture.command];
  await tollbar.run("server", "add", "shop", ...flags, ...source);

  const setPrice = (...words: string[]) => tollbar.run("price", "set", "shop", ...words);
  const priceOf = async (name: string) =>
    (await tollbar.json<ItemView[]>("price", "list", "shop")).find((item) => item.name === name);
  if (price) await setPrice("--all", price);
  return { tollbar, fixture, setPrice, priceOf, ...customersOf(tollbar, "shop") };
}

interface Inspection {
  pid: number;
  revision: string;
  memory: string[];
  onFile: string;
  tmpdir: string;
  mostAtOnce: number;
}

/** What the process that takes this caller's call says about itself. */
export async function inspect(caller: Caller, args: object = {}): Promise<Inspection> {
  const { said, text } = await caller.call("inspect", args);
  if (!said?.startsWith("{")) throw new Error(`Expected an inspection, and got: ${text}`);
  return JSON.parse(said);
}
