import type { LucideIcon } from "lucide-react";
import type { Mode } from "../api/generated";
import { useServers } from "../api/hooks";
import { navigate } from "../state/route";
import { Button } from "./Button";
import { Empty } from "./Empty";

/** An empty ledger or feed, with the next step towards a sale in that mode. */
export function NoSales({ icon, title, mode }: { icon: LucideIcon; title: string; mode: Mode }) {
  const servers = useServers().data ?? [];
  const inMode = servers.find((server) => server.mode === mode);
  const server = (inMode ?? servers[0])?.name;
  const open = (
    <Button onClick={() => navigate({ screen: "servers", server })}>
      {server ? `Open ${server}` : "Add a server"}
    </Button>
  );
  const advice = inMode
    ? "Price a tool, then give a buyer the server's URL or try “Test as a buyer”."
    : `None of your servers is in ${mode} mode. Each one's Settings tab can switch it.`;
  return (
    <Empty icon={icon} title={title} action={open}>
      {server ? advice : "Add a server and price one of its tools. The sample needs no set-up."}
    </Empty>
  );
}
