import type { CatalogWarning, ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { openInServer } from "../../state/route";

const ACTIONS: Record<CatalogWarning["kind"], string> = {
  paused: "Mend the price",
  changed: "Review",
  unlisted: "Open Logs",
};

/** Says what is paused, what has changed under its price, and what the server did not list. */
export function CatalogNotices({ server }: { server: ServerView }) {
  const warnings = useRead("status", {}).data?.catalog_warnings ?? [];
  return warnings
    .filter((warning) => warning.server === server.name)
    .map(({ kind, title, text, item }) => (
      <Notice
        key={kind}
        banner
        tone={kind === "paused" ? "danger" : "neutral"}
        action={
          <Button small onClick={() => openInServer(server.name, item ? { item } : { tab: "logs" })}>
            {ACTIONS[kind]}
          </Button>
        }
      >
        <strong>{title}.</strong> {text}
      </Notice>
    ));
}
