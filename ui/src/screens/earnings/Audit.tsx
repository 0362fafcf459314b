import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { formatCount } from "../../format/count";
import { formatSpan } from "../../format/time";
import { useNow } from "../../state/useNow";

const FRESH_MS = 10 * 60_000;
/** Auditing this many takes a fraction of a second. */
const MOST_CALLS_UNASKED = 100_000;

/** An audit reads the whole ledger, so that of a large one runs only on a click. */
export function useAudit(mode: Mode, paidCalls: number | undefined) {
  const enabled = paidCalls !== undefined && paidCalls <= MOST_CALLS_UNASKED;
  return useRead("audit", { mode }, { enabled, staleTime: FRESH_MS, gcTime: Number.POSITIVE_INFINITY });
}

type Props = { audit: ReturnType<typeof useAudit> };

export function AuditMark({ audit: { data, isSuccess, isFetching, refetch } }: Props) {
  const now = useNow();
  const ageMs = now - (data?.at_ms ?? now);
  const when = ageMs < 60_000 ? "just now" : `${formatSpan(ageMs)} ago`;
  const last = isSuccess ? `Audited ${when}` : "Audit now";
  return (
    <>
      {isSuccess &&
        (data.balanced ? (
          <Badge tone="success" icon={ShieldCheck}>
            The books balance
          </Badge>
        ) : (
          <Badge tone="danger" icon={ShieldAlert}>
            The books do not balance
          </Badge>
        ))}
      <Button
        variant="quiet"
        small
        busy={isFetching}
        title={data && `Ledger entries checked: ${formatCount(data.entries)}. Click to audit again.`}
        onClick={() => refetch()}
      >
        {isFetching ? "Auditing…" : last}
      </Button>
    </>
  );
}

export function AuditProblems({ audit: { data, error } }: Props) {
  if (error || !data || data.balanced) return <ErrorNotice banner error={error} />;
  const message = ["The totals do not match the ledger's entries.", ...data.problems].join("\n");
  return (
    <ErrorNotice
      banner
      error={{ message, next_step: "Quit Tollbar and copy its data folder before changing anything." }}
    />
  );
}
