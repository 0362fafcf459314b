import { expect, test } from "vitest";
import { until } from "../../support/until";
import { Computer, FAILED, FALLBACK } from "./support/computer";

test("with namespaces refused, publishing needs --unconfined, and files are closed all the same", async () => {
  const computer = await Computer.start(FALLBACK);
  const { tollbar } = computer;
  computer.plant({ ".ssh/id": "a planted key" });
  const probe = await computer.add("sold");
  const publishing = ["publish", "server", "sold", "--remembers", "no"];

  const refusal = await tollbar.refusal(...publishing);
  expect(refusal).toMatch(/namespaces/i);
  expect(refusal).toContain("--unconfined");
  expect(await tollbar.server("sold")).toMatchObject({ published: false, confinement: "none" });
  await probe.must("read", computer.at(".ssh/id"));

  await tollbar.run(...publishing, "--unconfined");
  expect(await tollbar.server("sold")).toMatchObject({ published: true, confinement: "files" });
  expect(await probe.attempt("read", computer.at(".ssh/id"))).toEqual(FAILED);
});

test("a server that was published at the full level does not start below it until the owner agrees", async () => {
  const computer = await Computer.start();
  const { tollbar } = computer;
  const sold = await computer.publish("sold");

  computer.refuseNamespaces();
  await tollbar.restart();
  const problem = await until("it has failed to start", async () => (await tollbar.server("sold"))?.problem);
  expect(problem).toMatch(/namespaces/i);
  await expect(sold.self()).rejects.toThrow();

  await tollbar.run("publish", "server", "sold", "--remembers", "no", "--unconfined");
  expect((await sold.self()).env.HOME).not.toBe(tollbar.home);
  expect((await tollbar.server("sold"))?.confinement).toBe("files");
});

test("with namespaces refused, a server that listens on {port} is still sold", async () => {
  const computer = await Computer.start(FALLBACK);
  const sold = await computer.publish("sold", "--url", "http://127.0.0.1:{port}/mcp");

  expect(await sold.attempt("list", computer.tollbar.dataDir)).toEqual(FAILED);
});

test("with namespaces refused, --network none closes every port", async () => {
  const computer = await Computer.start(FALLBACK);
  const [sold, control] = await Promise.all([computer.publish("sold", "--network", "none"), computer.add("control")]);
  const host = "127.0.0.1";
  const tcp = { host, port: await control.must("listen", { host, port: 0 }) };
  const udp = { host, port: await control.must("listenUdp") };

  expect(await sold.attempt("connect", tcp)).toEqual(FAILED);
  expect(await sold.attempt("sendUdp", udp, "hello")).toEqual(FAILED);
  await control.must("connect", tcp);
  await control.must("sendUdp", udp, "hello");
});
