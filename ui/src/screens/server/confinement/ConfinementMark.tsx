import { type LucideIcon, ShieldCheck, ShieldHalf, ShieldOff } from "lucide-react";
import type { ConfinementLevel, ServerView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { isRemote } from "../../../components/launch/useLaunch";

const LEVELS: Record<ConfinementLevel, { icon: LucideIcon; label: string }> = {
  full: { icon: ShieldCheck, label: "Confined" },
  files: { icon: ShieldHalf, label: "Partly confined" },
  none: { icon: ShieldOff, label: "Not confined" },
};

/** How the server is confined. It opens the setting that says more. */
export function ConfinementMark({ server, onReview }: { server: ServerView; onReview: () => void }) {
  // A server on another computer has nothing here to be kept from.
  if (isRemote(server) && server.accepted_confinement === null) return null;
  const { icon, label } = LEVELS[server.confinement];
  const isForecast = server.state !== "running" && server.confinement !== "none";
  return (
    <Button small variant="quiet" icon={icon} title="See what it can reach" onClick={onReview}>
      {label}
      {isForecast && " when it starts"}
    </Button>
  );
}
