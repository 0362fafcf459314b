import type { ApiError, StripeView, StripeWebhooks } from "../../../api/generated";
import { ErrorNotice } from "../../../components/Notice";
import { formatMoment } from "../../../format/time";
import { type Fact, Facts } from "../RailCard";

const WEBHOOKS: Record<StripeWebhooks, string> = {
  registered: "Registered by Tollbar",
  pasted: "Your own endpoint",
  none: "None",
};

export function StripeHealth({ stripe, checkError }: { stripe: StripeView; checkError: ApiError | null }) {
  const { key_ending, api_url, webhooks, webhook_url, caught_up_ms, problem } = stripe;
  const facts: Fact[] = [
    { label: "Key", value: `…${key_ending}`, code: true },
    { label: "Caught up to", value: caught_up_ms === null ? "Not yet" : formatMoment(caught_up_ms) },
    { label: "Webhooks", value: WEBHOOKS[webhooks] },
    { label: "Webhook URL", value: webhook_url, code: true, copyable: true },
  ];
  if (api_url !== null) facts.splice(1, 0, { label: "Key is sent to", value: api_url, code: true });
  return (
    <>
      <ErrorNotice error={checkError ?? (problem === null ? null : { message: problem, next_step: "" })} />
      <Facts facts={facts} />
      {webhooks === "none" && (
        <small>
          Payments complete when the buyer returns or retries. Refunds and disputes made at Stripe show at start, on
          waking and when you check. With a public address, under Publish, they show at once.
        </small>
      )}
    </>
  );
}
