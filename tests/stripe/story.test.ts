import { expect, test } from "vitest";
import { control } from "../support/control";
import { send } from "../support/http";
import { stripeShop } from "./support/shop";

test.for([
  { way: "webhook", title: "Webhook verified" },
  { way: "return", title: "Payment found on the buyer's return" },
  { way: "retry", title: "Payment found by polling" },
  { way: "check", title: "Payment found by catching up" },
])("a sale's story says that its payment was learnt of by a $way", async ({ way, title }) => {
  const { tollbar, stripe, owner, atCheckout } = await stripeShop();
  const { buyer, session } = await atCheckout();
  stripe.pay(session);
  if (way === "webhook") await stripe.flush();
  if (way === "return") await send(`${session.success_url}`);
  if (way === "check") await owner("rail", "check");
  await buyer.call("echo");
  // A webhook that comes later taught nothing.
  await stripe.flush();

  const sale = (await tollbar.feed()).findLast(({ outcome }) => outcome === "paid");
  const story = await control(tollbar, "feed_call", { mode: "test", id: Number(sale?.id) });
  const credits = story.Ok?.steps.filter(({ detail }) => detail.includes("credited"));
  expect(credits).toMatchObject([{ title }]);
});
