import { Caller } from "../../support/caller";
import { openShop } from "../../support/shop";
import { Tollbar } from "../../support/tollbar";
import { goLive } from "./public";
import { SshHost } from "./ssh-host";

/** A live shop, published through a real SSH tunnel. `tollbar` must not be serving yet. */
export async function openSshShop(tollbar = Tollbar.forTest()) {
  const host = await SshHost.start();
  tollbar.env.SSL_CERT_FILE = host.caFile;
  const shop = await openShop({ tollbar });
  await tollbar.run(...host.command(), "--port", "0");
  await goLive(tollbar);
  return { ...shop, host, tls: { agent: host.agent }, visitor: new Caller(`${host.address}/mcp/shop`) };
}
