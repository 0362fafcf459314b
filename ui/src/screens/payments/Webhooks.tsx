import { Check, X } from "lucide-react";
import type { WebhookView } from "../../api/generated";
import { Badge } from "../../components/Badge";
import table from "../../components/Table.module.css";
import { formatMoment } from "../../format/time";
import { Records } from "./Records";

const MEANINGS = new Map([
  ["credited", "Credited the buyer"],
  ["duplicate", "Already counted"],
  ["held", "Held for you: it did not match its checkout"],
  ["recorded", "Recorded a refund or dispute"],
  ["closed", "A checkout ended unpaid"],
  ["noted", "A charge changed"],
  ["ignored", "Nothing for Tollbar to do"],
]);

export function Webhooks({ webhooks }: { webhooks: WebhookView[] }) {
  return (
    <Records
      title="Recent webhooks"
      about="Since Tollbar started"
      layout="webhooks"
      headings={
        <>
          <th>Time</th>
          <th>State</th>
          <th>Rail</th>
          <th>Outcome</th>
        </>
      }
      entries={webhooks.map((webhook, id) => ({ ...webhook, id }))}
    >
      {({ at_ms, rail, accepted, outcome }) => (
        <>
          <td className={table.faint}>{formatMoment(at_ms)}</td>
          <td>
            <Badge tone={accepted ? "success" : "danger"} icon={accepted ? Check : X}>
              {accepted ? "Accepted" : "Refused"}
            </Badge>
          </td>
          <td className="truncate">{rail}</td>
          <td>{MEANINGS.get(outcome) ?? outcome}</td>
        </>
      )}
    </Records>
  );
}
