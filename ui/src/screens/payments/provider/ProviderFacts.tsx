import type { ApiError, FieldValue, ProviderView, WebhookSource } from "../../../api/generated";
import { ErrorNotice } from "../../../components/Notice";
import { formatMoment } from "../../../format/time";
import { type Fact, Facts } from "../RailCard";

const WEBHOOKS: Record<WebhookSource, string> = {
  registered: "Registered by Tollbar",
  pasted: "Your own endpoint",
  none: "None",
};

function factsOf({ label, shown, is_ending }: FieldValue): Fact[] {
  if (label === null || shown === null) return [];
  return [{ label, value: is_ending ? `…${shown}` : shown, code: true }];
}

/** How a provider is set up, and how well Tollbar is keeping up with it. */
export function ProviderFacts({ provider, checkError }: { provider: ProviderView; checkError: ApiError | null }) {
  const { brand, fields, webhook_url, sync } = provider;
  const settings = fields.flatMap(factsOf);
  const webhookUrl = { value: webhook_url, code: true, copyable: true };
  if (sync === null) return <Facts facts={[{ label: "Webhook URL for your provider", ...webhookUrl }, ...settings]} />;

  const { webhooks, caught_up_ms, problem } = sync;
  const facts: Fact[] = [
    ...settings,
    { label: "Caught up to", value: caught_up_ms === null ? "Not yet" : formatMoment(caught_up_ms) },
    { label: "Webhooks", value: WEBHOOKS[webhooks] },
    { label: "Webhook URL", ...webhookUrl },
  ];
  return (
    <>
      <ErrorNotice error={checkError ?? (problem === null ? null : { message: problem, next_step: "" })} />
      <Facts facts={facts} />
      {webhooks === "none" && (
        <small>
          Payments complete when the buyer returns or retries. Refunds and disputes made at {brand} show at start, on
          waking and when you check. With a public address, under Publish, they show at once.
        </small>
      )}
    </>
  );
}
