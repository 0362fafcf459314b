import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";

/** What a power cut would leave is what was written before a sync that has returned. */
function unsyncedReplies(trace: string, evidence: (reply: string) => string | undefined) {
  let [written, synced, replies] = ["", "", 0];
  const syncing = new Map<string, string>();
  const early: string[] = [];
  for (const line of trace.split("\n")) {
    const [, thread = "", call = ""] = line.match(/^(\d+) +(.*)/) ?? [];
    if (/^pwrite64\(\d+<.*ledger-test\.db-wal>/.test(call)) written += call;
    if (/^f(data)?sync\(\d+<.*ledger-test\.db-wal>/.test(call)) syncing.set(thread, written);
    if (/^(<\.\.\. )?f(data)?sync.*= 0/.test(call)) {
      synced = syncing.get(thread) ?? synced;
      syncing.delete(thread);
    }
    const needed = /^(write|writev|sendto|sendmsg)\(\d+<(socket|TCP):/.test(call) ? evidence(call) : undefined;
    if (needed === undefined) continue;
    replies++;
    if (!synced.includes(needed)) early.push(needed);
  }
  return { replies, early };
}

/** A shop under strace, on a disk that takes 20 ms to sync, so that a reply which does not wait gets ahead. */
async function tracedShop() {
  const tollbar = Tollbar.forTest();
  const file = join(tollbar.scratch, "trace");
  const calls = "--trace=pwrite64,fsync,fdatasync,write,writev,sendto,sendmsg";
  const slowDisk = "--inject=fsync,fdatasync:delay_enter=20ms";
  tollbar.launcher = ["strace", "--daemonize", "-f", "--seccomp-bpf", "-y", "-s", "5000", calls, slowDisk, "-o", file];
  const shop = await openShop({ tollbar });
  async function trace(): Promise<string> {
    await tollbar.owner.end("SIGTERM");
    return readFileSync(file, "utf8");
  }
  return { ...shop, trace };
}

test("no paid reply leaves before the sync of its charge has returned", async () => {
  const { newBuyer, trace } = await tracedShop();
  const buyer = await newBuyer();
  // Under an idempotency key the result is committed with the charge, which makes the charge legible in the trace.
  await times(8, async (caller) => {
    for (let call = 0; call < 5; call++) {
      const text = `sale-${caller}-${call}`;
      expect((await buyer.with({ "idempotency-key": text }).call("echo", { text })).receipt).toBeDefined();
    }
  });

  const sale = (reply: string) => (reply.includes("HTTP/1.1 200") ? reply.match(/sale-\d-\d/)?.[0] : undefined);
  expect(unsyncedReplies(await trace(), sale)).toEqual({ replies: 40, early: [] });
});

test("no webhook is acknowledged before the sync of its payment has returned", async () => {
  const { tollbar, newProspect, trace } = await tracedShop();
  const [provider, { paymentUrl }] = [await Provider.connect(tollbar), await newProspect()];
  const ids: string[] = [];
  for (let payment = 0; payment < 10; payment++) ids.push((await provider.pay(paymentUrl)).data.payment_id);

  // Of all the answers, only the acknowledgements are a 200, and they come in the order of the payments.
  const payment = (reply: string) => (reply.includes("HTTP/1.1 200") ? (ids.shift() ?? "unexpected") : undefined);
  expect(unsyncedReplies(await trace(), payment)).toEqual({ replies: 10, early: [] });
});
