import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Fixture } from "../support/fixture";
import { takePort } from "../support/ports";
import { untilEnded } from "../support/processes";
import { CHECKOUT_URL, newSecret } from "../support/provider";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

function setup(tollbar: Tollbar) {
  const listings = ["server list", "price list shop", "buyer list", "rail list", "status"];
  return Promise.all(listings.map((listing) => tollbar.json(...listing.split(" "))));
}

/** A shop, and a way to try commands on it that must fail. When the test ends, nothing may have changed. */
async function shopThatMustNotChange() {
  const shop = await openShop();
  const before = await setup(shop.tollbar);
  onTestFinished(async () => expect(await setup(shop.tollbar)).toEqual(before));

  async function complaint(args: string[], stdin?: string): Promise<string> {
    const { code, stderr } = await shop.tollbar.start(args, { stdin }).ended;
    expect.soft(code, args.join(" ")).toBeGreaterThan(0);
    return stderr;
  }
  return { ...shop, complaint, complaintOnAdding: (...args: string[]) => complaint(["server", "add", "new", ...args]) };
}

test("a wrong command is refused with where Tollbar looked and what to do", async () => {
  const { tollbar, complaintOnAdding } = await shopThatMustNotChange();
  const script = join(tollbar.home, "server.py");
  writeFileSync(script, "");

  expect(await complaintOnAdding("--", "nonesuch-mcp")).toMatch(/nonesuch-mcp.*not found.*\/usr\/bin.*install/s);
  expect(await complaintOnAdding("--", "node server.js")).toMatch(/separate words/);
  expect(await complaintOnAdding("--", script)).toMatch(/server\.py.*Make it executable/s);
});

test("a missing folder is refused by name", async () => {
  const { fixture, complaintOnAdding } = await shopThatMustNotChange();

  expect(await complaintOnAdding("--cwd", "nowhere", "--", ...fixture.command)).toMatch(
    /nowhere does not exist.*Create/s,
  );
});

test("a server that exits at once is refused with the end of its stderr", async () => {
  const { fixture, complaintOnAdding } = await shopThatMustNotChange();
  fixture.break();

  expect(await complaintOnAdding("--", ...fixture.command)).toMatch(/cannot open the database.*in a terminal/s);
});

test("a server that never answers is refused and ended", async () => {
  const { tollbar, complaintOnAdding } = await shopThatMustNotChange();
  const silent = new Fixture(tollbar.folder("silent"), "silent");

  expect(await complaintOnAdding("--timeout", "1", "--", ...silent.command)).toMatch(/did not answer.*speaks MCP/s);
  await untilEnded(silent.starts().map(({ pid }) => pid));
  expect(silent.starts()).toHaveLength(1);
});

test("serve on a taken port names the port and the way to choose another", async () => {
  const { port } = await takePort();
  const { code, stdout, stderr } = await Tollbar.forTest().attempt("serve", "--port", `${port}`);

  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(new RegExp(`${port}.*another`, "is"));
});

test("a public address on a taken port is refused", async () => {
  const [{ complaint }, { port }] = [await shopThatMustNotChange(), await takePort()];

  expect(await complaint(["publish", "address", "https://tollbar.test", "--port", `${port}`])).toContain(`${port}`);
});

test("a mistyped price is refused with its reason, and never rounded to free", async () => {
  const { complaint } = await shopThatMustNotChange();
  const reasons = {
    "1,000": /ambiguous.*1000/,
    "0.0000001": /millionth.*0\.000001/,
    "-1": /negative/,
    "5 cents": /not an amount/,
    "1e-2": /not an amount/,
    "": /No amount/,
    "99999999999999999999": /too large/,
  };
  for (const [typed, reason] of Object.entries(reasons)) {
    expect.soft(await complaint(["price", "set", "shop", "echo", typed]), typed).toMatch(reason);
  }
  expect(await complaint(["price", "set", "shop", "--all", "1,000"])).toMatch(/ambiguous/);
  expect(await complaint(["key", "create", "ada", "--credit", "1,000"])).toMatch(/ambiguous/);
});

test("a name that is unknown, taken or unusable is refused by name", async () => {
  const { fixture, complaint } = await shopThatMustNotChange();
  const unknown = [
    "price set nonesuch echo 1",
    "price set shop nonesuch 1",
    "server stop nonesuch",
    "server remove nonesuch",
    "server add new --sample nonesuch",
    "key create ada --credit 1 --server nonesuch",
    "buyer show nonesuch",
    "try shop nonesuch",
  ];
  for (const command of unknown) expect.soft(await complaint(command.split(" ")), command).toContain("nonesuch");
  for (const name of ["shop", "a/b", ".."]) {
    expect.soft(await complaint(["server", "add", name, "--", ...fixture.command])).toContain(name);
  }
});

test("a key typed in place of its id is refused without being printed", async () => {
  const { complaint } = await shopThatMustNotChange();
  const message = await complaint(["key", "revoke", "tb_test_pasted"]);

  expect(message).toContain("tollbar buyer list");
  expect(message).not.toContain("tb_test_pasted");
});

test("a malformed variable, timeout, address, checkout or secret is refused", async () => {
  const { fixture, complaint, complaintOnAdding } = await shopThatMustNotChange();
  const addRail = (url: string, secret: string) => complaint(["rail", "add", "custom", "--checkout-url", url], secret);

  expect(await complaintOnAdding("--env", "TOKEN", "--", ...fixture.command)).toContain("=");
  expect(await complaint(["server", "set", "shop", "--timeout", "0"])).toMatch(/timeout/i);
  expect(await complaint(["publish", "address", "https://tollbar.test/mcp", "--port", "0"])).toMatch(/address/);
  expect(await addRail("checkout", newSecret())).toMatch(/checkout/);
  expect(await addRail(CHECKOUT_URL, "")).toMatch(/secret/i);
  expect(await addRail(CHECKOUT_URL, "hunter2!")).not.toContain("hunter2");
});
