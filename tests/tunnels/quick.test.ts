import { expect, test } from "vitest";
import { FakeStripe } from "../stripe/fake-stripe";
import { send, submit } from "../support/http";
import { Provider } from "../support/provider";
import { PRICE } from "../support/shop";
import { until } from "../support/until";
import { quickAddress } from "./support/stand-in";
import { NGROK, openStandInShop, QUICK } from "./support/stand-in-shop";

test("a quick tunnel's new name moves links, the Host check and Stripe's endpoint", async () => {
  const [{ tollbar, client, newBuyer }, stripe] = await Promise.all([openStandInShop(QUICK), FakeStripe.forTest()]);
  await tollbar.run("server", "mode", "shop", "test");
  await stripe.addTo(tollbar).output();
  const { key } = (await newBuyer("0.001")).issued;
  const callAt = (address: string) => client.caller(`${address}/mcp/shop`).withKey(key).call("echo");
  expect(stripe.endpoint.url).toBe(`${quickAddress(1)}/webhooks/test/stripe`);

  for (const [index, mishap] of [async () => client.crash(), () => tollbar.restart()].entries()) {
    const [old, address] = [quickAddress(index + 1), quickAddress(index + 2)];
    await mishap();
    await until("Stripe's endpoint moves", () => stripe.endpoint.url === `${address}/webhooks/test/stripe`);

    expect(stripe.endpoints).toHaveLength(1);
    expect((await callAt(address)).offer.payment_url).toContain(`${address}/pay/`);
    expect((await callAt(old)).status).toBe(403);
    expect(await tollbar.run("publish", "snippets", "shop", "--client", "curl")).toContain(address);
  }
});

test.each([
  { ...QUICK, sells: false },
  { ...NGROK, sells: true },
])("through $name, live credit is sold: $sells", async (kind) => {
  const { tollbar, client, visitor } = await openStandInShop(kind);
  await Provider.connect(tollbar, ["--live"]);
  const { payment_url } = (await visitor().call("echo")).offer;

  for (const link of [payment_url, `${kind.address}/s/shop`]) {
    const { url, headers } = client.caller(link);
    expect((await send(url, { headers })).text.includes("This address is temporary"), link).toBe(!kind.sells);
    expect((await submit(url, { rail: "custom", amount: "5" }, headers)).status === 303, link).toBe(kind.sells);
  }
});

test("a quick tunnel sends no streams, while the local listener still does", async () => {
  const { visitor, newBuyer } = await openStandInShop(QUICK);
  const local = await newBuyer("1", "--live");
  const buyer = visitor().withKey(local.issued.key);
  const withProgress = { meta: { progressToken: 1 } };

  const reply = await buyer.call("echo", {}, withProgress);
  expect(reply.headers["content-type"]).toContain("application/json");
  expect([reply.progress, reply.receipt?.charged_micros]).toEqual([[], PRICE]);
  expect((await (await buyer.session()).listen()).status).toBe(405);
  expect((await buyer.at(`${buyer.url}/sse`).listen()).status).toBeGreaterThanOrEqual(400);
  expect((await local.call("echo", {}, withProgress)).progress).toHaveLength(2);
});

test("a quick tunnel has no server.json", async () => {
  const { tollbar } = await openStandInShop(QUICK);

  expect(await tollbar.refusal("publish", "server-json", "shop")).toContain("https");
});
