import { Activity, ChartColumn } from "lucide-react";
import type { ApiError, Mode, Trial } from "../../../api/generated";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { CopyButton } from "../../../components/CopyButton";
import { Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { OUTCOMES } from "../../../components/Outcome";
import { CodeBlock, PaneSection } from "../../../components/Pane";
import { type Step, Timeline } from "../../../components/Timeline";
import { formatCount } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { showLedger } from "../../../state/preferences";
import { navigate } from "../../../state/route";

const LONGEST_RESULT = 20_000;

// The report lands below the form, which may fill the pane.
function reveal(report: HTMLElement | null): void {
  report?.parentElement?.scrollTo({ top: report.offsetTop });
}

export function TrialReport({ mode, trial, error }: { mode: Mode; trial: Trial | undefined; error: ApiError | null }) {
  function open(screen: "feed" | "earnings") {
    showLedger(mode);
    navigate({ screen });
  }

  return (
    <div ref={reveal}>
      <PaneSection title="How the test went" aside={trial && <Verdict trial={trial} />}>
        <ErrorNotice error={error} />
        {trial && (
          <>
            <Timeline steps={stepsOf(trial)} />
            <Row>
              <Button small icon={Activity} onClick={() => open("feed")}>
                See it in Feed
              </Button>
              {trial.charged_micros > 0 && (
                <Button small icon={ChartColumn} onClick={() => open("earnings")}>
                  See Earnings
                </Button>
              )}
            </Row>
          </>
        )}
      </PaneSection>
      {trial?.result && (
        <PaneSection title="Result" aside={<CopyButton text={trial.result} what="the result" />}>
          <CodeBlock>{trial.result.slice(0, LONGEST_RESULT)}</CodeBlock>
          {trial.result.length > LONGEST_RESULT && <small>This is only the start. Copy takes all of it.</small>}
        </PaneSection>
      )}
    </div>
  );
}

function stepsOf({ steps }: Trial): Step[] {
  return steps.map((step) => ({
    ...step,
    kind: step.ok ? step.kind : "failed",
    when: `${formatCount(step.duration_ms)} ms`,
  }));
}

function Verdict({ trial: { succeeded, charged_micros } }: { trial: Trial }) {
  const charged = charged_micros > 0;
  const { label, icon, tone } = OUTCOMES[succeeded ? (charged ? "paid" : "free") : "failed"];
  return (
    <span role="status">
      <Badge tone={tone} icon={icon}>
        {charged ? `${label} ${formatMoney(charged_micros)}` : label}
      </Badge>
    </span>
  );
}
