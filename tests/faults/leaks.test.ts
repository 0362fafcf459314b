import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { backUp, PASSPHRASE } from "../backups/support";
import { stripeShop } from "../stripe/support/shop";
import { dataFiles } from "../support/data-folder";
import { send } from "../support/http";
import { commandLine, descendants } from "../support/processes";
import { Provider } from "../support/provider";
import { addShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { StandIn } from "../tunnels/support/stand-in";
import { CLOUDFLARE, publishTunnel } from "../tunnels/support/stand-in-shop";

const [SERVER_TOKEN, OWNERS_TOKEN] = ["planted-server-token", "planted-owners-token"];
const TUNNEL_TOKEN = "eyJhIjoicGxhbnRlZC10dW5uZWwtdG9rZW4ifQ";
const READINGS = [
  ...["status", "server list", "server logs keyed", "feed --once", "rail list", "rail webhooks", "buyer list"],
  ...["payment list", "calls", "earnings --by buyer", "export calls", "export payments", "export statement"],
  ...["price history keyed", "publish logs", "publish snippets keyed", "backups", "audit"],
];

/** Sales, failures, payments, a tunnel and backups, with a known secret in every place that takes one. */
async function busyShop() {
  const tollbar = Tollbar.forTest();
  tollbar.env.CLOUD_TOKEN = OWNERS_TOKEN;
  tollbar.launcher = ["sh", "-c", 'umask 0; exec "$@"', "sh"];
  new StandIn(tollbar, CLOUDFLARE.program);
  const { stripe, atCheckout } = await stripeShop({ tollbar });
  const provider = await Provider.connect(tollbar);
  const keyed = await addShop(tollbar, "keyed", ["--env", `API_TOKEN=${SERVER_TOKEN}`]);

  const { buyer: payer, session } = await atCheckout();
  stripe.pay(session);
  await stripe.flush();
  const [buyer, prospect] = [await keyed.newBuyer(), await keyed.newProspect()];
  await provider.pay(prospect.paymentUrl);
  const replies = [
    await payer.with({ "idempotency-key": "once" }).call("echo"),
    await keyed.stranger.call("echo", { payment_key: prospect.key }),
    await buyer.call("log", { text: `connecting with ${SERVER_TOKEN}` }),
    await buyer.call("fail", { quoting: "API_TOKEN" }),
  ];
  expect(replies.map(({ receipt }) => Boolean(receipt))).toEqual([true, true, true, false]);
  await publishTunnel(tollbar, CLOUDFLARE, TUNNEL_TOKEN).output();
  await Promise.all([backUp(tollbar), backUp(tollbar, { passphrase: PASSPHRASE })]);

  const stored = Object.values<string>(JSON.parse(readFileSync(join(tollbar.dataDir, "secrets.json"), "utf8")).values);
  expect(stored).toEqual(expect.arrayContaining([SERVER_TOKEN, TUNNEL_TOKEN, stripe.key, provider.secret]));
  const secrets = [...stored, OWNERS_TOKEN, PASSPHRASE, buyer.issued.key, prospect.key, payer.key];
  const foundIn = (text: string | Buffer) => secrets.filter((secret) => text.includes(secret));
  return { tollbar, prospect, failed: replies[3], foundIn };
}

test("no planted secret is in any output, page, file, process list or child's environment", async () => {
  const { tollbar, prospect, failed, foundIn } = await busyShop();
  const places: [string, string | Buffer][] = [["a tool's error", failed?.text ?? ""]];
  for (const reading of READINGS) {
    const words = reading.split(" ");
    places.push([reading, (await Promise.all([tollbar.run(...words), tollbar.run("--json", ...words)])).join()]);
  }
  for (const url of [prospect.paymentUrl, `${tollbar.origin}/s/keyed`, `${tollbar.origin}/health`]) {
    places.push([url, JSON.stringify(await send(url))]);
  }
  const account = await send(`${tollbar.origin}/account`, { headers: prospect.headers });
  places.push(["the account", account.text]);
  const children = descendants(tollbar.owner.pid);
  places.push(["the process list", [tollbar.owner.pid, ...children].map(commandLine).join()]);
  const environments = children.map((pid) => foundIn(readFileSync(`/proc/${pid}/environ`)));
  const { stdout, stderr } = await tollbar.owner.end("SIGKILL");
  places.push(["its own output", stdout + stderr]);
  for (const path of dataFiles(tollbar).filter((path) => !path.endsWith("/secrets.json"))) {
    places.push([path, readFileSync(path)]);
  }

  expect(places.filter(([, text]) => foundIn(text).length).map(([place, text]) => [place, foundIn(text)])).toEqual([]);
  expect(new Set(environments.map(String))).toEqual(new Set(["", SERVER_TOKEN, TUNNEL_TOKEN]));
});

test("whatever the umask, nothing in the data folder is open to other users", async () => {
  const { dataDir } = (await busyShop()).tollbar;
  const paths = readdirSync(dataDir, { recursive: true, encoding: "utf8" }).map((name) => join(dataDir, name));

  const open = [dataDir, ...paths].filter((path) => statSync(path).mode & 0o077);
  expect(open.map((path) => relative(dataDir, path))).toEqual([]);
});
