import type { Remedy } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { openDialog } from "../../state/dialog";
import { showLedger } from "../../state/preferences";
import { navigate } from "../../state/route";

export type RemedyHandlers = { onChooseTunnel: () => void; onPublish: (server: string) => void; onMended: () => void };

function openLivePayments(): void {
  showLedger("live");
  navigate({ screen: "payments" });
}

export function RemedyButton({ remedy, onChooseTunnel, onPublish, onMended }: { remedy: Remedy } & RemedyHandlers) {
  const check = useCommand("rail_check");

  function offer(): [label: string, run: () => void] {
    switch (remedy.type) {
      case "choose_tunnel":
        return ["Set up the tunnel", onChooseTunnel];
      case "publish_server": {
        const { server } = remedy;
        return server
          ? ["Publish it…", () => onPublish(server)]
          : ["Add a server", () => navigate({ screen: "add-server" })];
      }
      case "open_server":
        return ["Open the server", () => navigate({ screen: "servers", server: remedy.server })];
      case "open_payments":
        return ["Open Payments", openLivePayments];
      case "check_stripe":
        return ["Update the webhook", () => check.mutate({ mode: "live" }, { onSuccess: onMended })];
      case "back_up":
        return ["Back up now…", () => openDialog({ type: "back-up" })];
      case "resume":
        return ["Resume…", () => openDialog({ type: "resume" })];
    }
  }

  const [label, run] = offer();
  return (
    <>
      <Button small busy={check.isPending} onClick={run}>
        {label}
      </Button>
      <ErrorNotice error={check.error} />
    </>
  );
}
