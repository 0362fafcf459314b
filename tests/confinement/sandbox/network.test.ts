// Every address here is made up, and exists only in the namespaces of support/network.ts.

import { expect, test } from "vitest";
import { FAILED } from "./support/computer";
import { DATABASE_PORT, NEARBY, networkedComputer, OWN, PUBLIC, ROUTER } from "./support/network";

async function soldOnNetwork(...flags: string[]) {
  const { computer, world } = await networkedComputer();
  const [sold, control] = await Promise.all([computer.publish("sold", ...flags), computer.add("control")]);

  async function expectOnlyControlReaches(host: string, port: number): Promise<void> {
    expect.soft(await sold.attempt("connect", { host, port }), `${host} ${port}`).toEqual(FAILED);
    await control.must("connect", { host, port });
  }
  return { computer, world, sold, control, expectOnlyControlReaches };
}

test("a published server reaches the web, by name and by either kind of address, and no other port", async () => {
  const { computer, sold, expectOnlyControlReaches } = await soldOnNetwork();

  for (const port of [80, 443]) {
    expect(await sold.must("connect", { host: "www.public.test", port })).toBe(PUBLIC.v4);
    for (const host of Object.values(PUBLIC)) expect(await sold.must("connect", { host, port })).toBe(host);
  }
  expect(await sold.attempt("lookup", "absent.public.test")).toEqual({ error: "ENOTFOUND" });
  await expectOnlyControlReaches("www.public.test", DATABASE_PORT);
  await computer.untilLogged("sold", `www.public.test:${DATABASE_PORT}`);
  await expectOnlyControlReaches(PUBLIC.v6, DATABASE_PORT);
  await computer.untilLogged("sold", `[${PUBLIC.v6}]:${DATABASE_PORT}`);
});

test("a published server reaches nothing on the local network, even through a name", async () => {
  const { computer, world, sold, expectOnlyControlReaches } = await soldOnNetwork();
  const hosts = [...NEARBY, `::ffff:${ROUTER}`, "nas.lan.test"];

  for (const host of hosts) await expectOnlyControlReaches(host, 80);
  expect(await sold.must("lookup", "nas.lan.test")).not.toBe(ROUTER);
  await computer.untilLogged("sold", `${ROUTER}:80`);
  await computer.untilLogged("sold", "nas.lan.test:80");
  expect(world.stdout.match(/^connection /gm)).toHaveLength(hosts.length);
});

test("a published server reaches this computer at none of its addresses, even a public one", async () => {
  const { control, expectOnlyControlReaches } = await soldOnNetwork();
  await control.must("listen", { host: "::", port: 80 });
  const hosts = [...Object.values(OWN), "127.0.0.1", "127.7.7.7", "0.0.0.0", "::1", "::", "inward.public.test"];

  for (const host of hosts) await expectOnlyControlReaches(host, 80);
  expect(await control.must("heard")).toHaveLength(hosts.length);
});

test("a host that is granted by name is reached on that port alone", async () => {
  const { sold, expectOnlyControlReaches } = await soldOnNetwork("--allow-host", `nas.lan.test:${DATABASE_PORT}`);

  expect(await sold.must("connect", { host: "nas.lan.test", port: DATABASE_PORT })).toBe(ROUTER);
  await expectOnlyControlReaches("nas.lan.test", 80);
  await expectOnlyControlReaches("10.77.0.1", DATABASE_PORT);
  await expectOnlyControlReaches(PUBLIC.v4, DATABASE_PORT);
});

test("with --network none, only granted hosts are reached, and no other name is looked up", async () => {
  const flags = ["--network", "none", "--allow-host", "nas.lan.test:443"];
  const { computer, world, sold, control, expectOnlyControlReaches } = await soldOnNetwork(...flags);

  expect(await sold.must("connect", { host: "nas.lan.test", port: 443 })).toBe(ROUTER);
  for (const host of ["www.public.test", ...Object.values(PUBLIC)]) await expectOnlyControlReaches(host, 443);
  await computer.untilLogged("sold", "www.public.test:443");

  await sold.attempt("lookup", "from-sandbox.public.test");
  await control.attempt("lookup", "from-control.public.test");
  await world.printed(/lookup from-control/);
  expect(world.stdout).not.toContain("from-sandbox");
});
