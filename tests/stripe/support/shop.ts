import type { BuyerView, PaymentView, SyncView, WebhookView } from "../../../ui/src/api/generated";
import { openCheckout } from "../../support/checkout";
import { Clock } from "../../support/clock";
import { openShop } from "../../support/shop";
import { Tollbar } from "../../support/tollbar";
import { until } from "../../support/until";
import { FakeStripe } from "../fake-stripe";

export const DOLLAR = 1_000_000;

/** The Stripe rail in `rail list --json`. */
type StripeJson = SyncView & { rail: string; key_ending: string; api_url: string | null; webhook_url: string };

interface Options {
  /** One that is not serving yet. */
  tollbar?: Tollbar;
  live?: boolean;
}

/** A shop and a Stripe account that do not know each other yet. */
export async function shopBesideStripe({ tollbar = Tollbar.forTest(), live = false }: Options = {}) {
  const [shop, stripe] = await Promise.all([openShop({ tollbar }), FakeStripe.forTest({ live })]);
  if (live) await tollbar.run("server", "mode", "shop", "live");
  const owner = <T>(...args: string[]) => tollbar.json<T>(...args, ...(live ? ["--live"] : []));

  /** A stranger who has got as far as Stripe's page. */
  async function atCheckout(dollars = "5") {
    const buyer = await shop.newProspect();
    return { buyer, session: stripe.sessionAt(await openCheckout(buyer.paymentUrl, "stripe", dollars)) };
  }

  /** The owner's views never make Tollbar ask Stripe, as a buyer's call may. */
  const balances = async () => (await owner<BuyerView[]>("buyer", "list")).map((buyer) => buyer.balance_micros);
  const payments = () => owner<PaymentView[]>("payment", "list");
  const webhooks = () => owner<WebhookView[]>("rail", "webhooks");
  const rail = async () => (await owner<StripeJson[]>("rail", "list")).find((view) => view.rail === "stripe");
  const untilCredited = () => until("a payment is credited", async () => (await payments()).length > 0);

  return { ...shop, stripe, owner, atCheckout, balances, payments, webhooks, rail, untilCredited };
}

/** The fake stands in for the tunnel: it calls the loopback port with the public name as `Host`. */
export async function publish({ tollbar, stripe }: { tollbar: Tollbar; stripe: FakeStripe }, address: string) {
  const { port } = await tollbar.json<{ port: number }>("publish", "address", address, "--port", "0");
  stripe.tunnel = `http://127.0.0.1:${port}`;
}

/** A shop with no public address, which no webhook can reach. */
export async function shopWithoutWebhooks(options?: Options) {
  const shop = await shopBesideStripe(options);
  await shop.stripe.addTo(shop.tollbar).output();
  await shop.owner("rail", "check");
  return shop;
}

/** A shop that takes webhooks from an endpoint which its owner made. */
export async function stripeShop(options?: Options) {
  const shop = await shopBesideStripe(options);
  const { stripe, tollbar } = shop;
  const { secret } = stripe.dashboardEndpoint(`${tollbar.origin}/webhooks/${stripe.livemode ? "live" : "test"}/stripe`);
  await stripe.addTo(tollbar, `${stripe.key} ${secret}`).output();
  // So that no catch-up is still running when the test begins.
  await shop.owner("rail", "check");
  return shop;
}

/** A `stripeShop` whose time, and Stripe's, the test can move. */
export async function shopWithClock() {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const shop = await stripeShop({ tollbar });
  shop.stripe.now = () => clock.now();
  return { ...shop, clock };
}

/** A `stripeShop` in which one buyer has paid $5 and been credited. */
export async function paidShop() {
  const shop = await stripeShop();
  const checkout = await shop.atCheckout("5");
  shop.stripe.pay(checkout.session);
  await shop.stripe.flush();
  return { ...shop, ...checkout };
}
