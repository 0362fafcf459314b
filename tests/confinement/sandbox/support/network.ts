// A made-up network: one namespace for the owner's computer, joined to one for everything else. Neither has
// any link to a real network, so no address here leads to its real holder.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Caller } from "../../../support/caller";
import { Program } from "../../../support/program";
import { Reply } from "../../../support/reply";
import { Computer } from "./computer";

export const ROUTER = "192.168.77.1";
export const PUBLIC = { v4: "44.77.0.1", v6: "2a0f:7777:1::1" };
/** The computer's own addresses. */
export const OWN = { lan: "192.168.77.2", public: "44.77.1.2", v6: "2a0f:7777:2::2" };
const ROUTER_V6 = "2a0f:7777:2::1";
/** Reachable from the computer, and not part of the public internet. */
export const NEARBY = [ROUTER, ROUTER_V6, "10.77.0.1", "172.20.0.1", "100.77.0.1", "169.254.77.1", "fd77::1"];
export const DATABASE_PORT = 5432;
const NAMES = { "www.public.test": PUBLIC.v4, "nas.lan.test": ROUTER, "inward.public.test": "127.0.0.1" };

/** Runs in the computer's new namespaces, and then becomes Tollbar. */
function setUpScript(worldPid: number, etc: string): string {
  const inWorld = `nsenter --target ${worldPid} --net`;
  const far = [PUBLIC.v4, PUBLIC.v6, ...NEARBY.filter((address) => ![ROUTER, ROUTER_V6].includes(address))];
  return `set -e
    PATH=$PATH:/usr/sbin:/sbin
    # Checking for duplicate addresses would hold IPv6 up for a second.
    for within in env '${inWorld}'; do $within sh -c 'echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad'; done
    ip -batch - <<END
      link set lo up
      link add name cable type veth peer name cable netns ${worldPid}
      address add ${OWN.lan}/24 dev cable
      address add ${OWN.public}/32 dev cable
      address add ${OWN.v6}/64 dev cable nodad
      link set cable up
      route add default via ${ROUTER}
      route add default via ${ROUTER_V6}\nEND
    ${inWorld} ip -batch - <<END
      link set lo up
      address add ${ROUTER}/24 dev cable
      address add ${ROUTER_V6}/64 dev cable nodad
      ${far.map((address) => `address add ${address} dev lo`).join("\n")}
      link set cable up\nEND
    for file in hosts nsswitch.conf resolv.conf; do mount --bind '${etc}'/$file /etc/$file; done
    # This cache of names would ask the real network.
    if [ -d /run/nscd ]; then mount -t tmpfs none /run/nscd; fi
    exec "$@"`;
}

function entering(pid: number): string[] {
  return ["--target", `${pid}`, "--user", "--net", "--preserve-credentials"];
}

/** Calls from inside the computer's namespace, where the gateway's port is. */
class InsideCaller extends Caller {
  constructor(
    url: string,
    private readonly key: string,
    private readonly pid: number,
  ) {
    super(url);
  }

  override async post(body: string): Promise<Reply> {
    const headers = [`authorization: Bearer ${this.key}`, "content-type: application/json", "accept: application/json"];
    const curl = ["curl", "-q", "-sS", "--noproxy", "*", ...headers.flatMap((header) => ["-H", header])];
    const text = await new Program("nsenter", [...entering(this.pid), ...curl, "-d", body, this.url]).output();
    return new Reply({ status: 200, headers: { "content-type": "application/json" }, text });
  }
}

/** `world` prints each connection and lookup that left the computer. */
export async function networkedComputer(): Promise<{ computer: Computer; world: Program }> {
  const serving = [join(import.meta.dirname, "world.js"), JSON.stringify(NAMES), "80", "443", `${DATABASE_PORT}`];
  const isolated = ["--user", "--map-root-user", "--net"];
  const world = new Program("unshare", [...isolated, process.execPath, ...serving], { stdin: null });
  onTestFinished(async () => void (await world.end("SIGKILL")));
  await world.printed(/^ready\n/);

  // It is root of these namespaces only, which lets a server that is not confined listen on port 80.
  const computer = new Computer("as root");
  const { tollbar } = computer;
  const etc = tollbar.folder("etc");
  writeFileSync(join(etc, "hosts"), "127.0.0.1 localhost\n::1 localhost\n");
  writeFileSync(join(etc, "nsswitch.conf"), "hosts: files dns\n");
  writeFileSync(join(etc, "resolv.conf"), `nameserver ${ROUTER}\n`);
  const setUp = ["unshare", "--net", "--mount", "sh", "-c", setUpScript(world.pid, etc), "sh"];
  tollbar.launcher = ["nsenter", ...entering(world.pid), ...setUp];
  await tollbar.serve();
  computer.callerAt = (url, key) => new InsideCaller(url, key, tollbar.owner.pid);
  return { computer, world };
}
