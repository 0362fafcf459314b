// Stands in for a router and the hosts behind it, in a network namespace of its own: node world.js NAMES PORT…
// Each connection is greeted with the address that it reached. Each connection and lookup is printed.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

const [names, ...ports] = process.argv.slice(2);
/** The IPv4 address of each name. */
const addresses = JSON.parse(names);
const HEADER_BYTES = 12;
const TYPE_A = 1;

for (const port of ports) {
  const server = createServer((socket) => {
    const address = socket.localAddress.replace("::ffff:", "");
    console.log(`connection ${address} ${port}`);
    socket.on("error", () => {}).end(address);
  });
  await once(server.listen(Number(port), "::"), "listening");
}

const nameServer = createSocket("udp4").on("message", (query, asker) => {
  const labels = [];
  let at = HEADER_BYTES;
  for (; query[at]; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
  const name = labels.join(".");
  console.log(`lookup ${name}`);

  const address = query.readUInt16BE(at + 1) === TYPE_A ? addresses[name] : undefined;
  const status = name in addresses ? 0 : 3;
  const header = [query[0], query[1], 0x81, 0x80 | status, 0, 1, 0, address ? 1 : 0, 0, 0, 0, 0];
  const question = query.subarray(HEADER_BYTES, at + 5);
  const record = address ? [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split(".")] : [];
  nameServer.send(Buffer.from([...header, ...question, ...record]), asker.port, asker.address);
});
await once(nameServer.bind(53), "listening");

console.log("ready");
process.stdin.resume().on("end", () => process.exit());
