import { Caller } from "./caller";
import { Fixture } from "./fixture";
import { Tollbar } from "./tollbar";

/** What each of a shop's tools costs. */
export const PRICE = 10_000;

export interface ShopOptions {
  /** One that is not serving yet. */
  tollbar?: Tollbar;
  /** For `server add`. */
  flags?: string[];
}

export type Shop = Awaited<ReturnType<typeof addShop>>;

/** A running Tollbar that sells the fixture server as `shop`, at a cent a call. */
export async function openShop({ tollbar = Tollbar.forTest(), flags }: ShopOptions = {}): Promise<Shop> {
  await tollbar.serve();
  return addShop(tollbar, "shop", flags);
}

export async function addShop(tollbar: Tollbar, name: string, flags: string[] = []) {
  const fixture = new Fixture(tollbar.folder(name));
  await tollbar.run("server", "add", name, ...flags, "--", ...fixture.command);
  await tollbar.run("price", "set", name, "--all", "0.01");
  return { tollbar, fixture, ...customersOf(tollbar, name) };
}

/** The kinds of caller that come to one server. */
export function customersOf(tollbar: Tollbar, name: string) {
  const stranger = new Caller(`${tollbar.origin}/mcp/${name}`);

  /** A buyer with credit from the owner. */
  async function newBuyer(dollars = "1", ...keyFlags: string[]) {
    const issued = await tollbar.createKey("buyer", "--credit", dollars, ...keyFlags);
    const modeFlags = keyFlags.filter((flag) => flag === "--live");
    /** What the balance has gone down by, in calls. */
    const callsCharged = async () =>
      (Number(dollars) * 1e6 - (await tollbar.balance(issued.buyer, ...modeFlags))) / PRICE;
    return Object.assign(stranger.withKey(issued.key), { issued, callsCharged });
  }

  /** A stranger who has been sent a 402 and calls with its key from now on. */
  async function newProspect() {
    const { key, payment_url } = (await stranger.call("echo")).offer;
    return Object.assign(stranger.withKey(key), { key: key ?? "", paymentUrl: payment_url });
  }

  return { stranger, newBuyer, newProspect };
}
