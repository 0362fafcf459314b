import { useMutation } from "@tanstack/react-query";
import { Check, RotateCw, Terminal } from "lucide-react";
import { useState } from "react";
import type { FeedRow, ServerView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Row } from "../../components/Layout";
import { ErrorNotice } from "../../components/Notice";
import { CodeBlock, PaneSection } from "../../components/Pane";
import { Timeline } from "../../components/Timeline";
import { formatCount } from "../../format/count";
import { indentJson, isJson } from "../../format/json";
import styles from "./Feed.module.css";

type Props = { row: FeedRow; server: ServerView; curl: string; json: string };

/** The two ways to make a call again. */
export function Replay({ row: { kind, name }, server, curl, json }: Props) {
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(curl) });
  const trial = useCommand("try_call");
  const [asking, setAsking] = useState(false);
  const result = trial.data?.result;
  const run = () =>
    trial.mutate({ server: server.name, item: { kind, name }, arguments: json }, { onSuccess: () => setAsking(false) });

  return (
    <>
      <Row className={styles.replay}>
        <Button
          small
          icon={copy.isSuccess ? Check : Terminal}
          title="The same request, with no key"
          onClick={() => copy.mutate()}
          onBlur={() => copy.isSuccess && copy.reset()}
        >
          {copy.isSuccess ? "Copied" : "Copy as curl"}
        </Button>
        <Button
          small
          icon={RotateCw}
          busy={trial.isPending}
          aria-label="Run again as the test buyer"
          title="Runs it again as the test buyer. The buyer is not charged."
          onClick={server.mode === "live" ? () => setAsking(true) : run}
        >
          Run again
        </Button>
      </Row>
      {copy.isError && (
        <PaneSection title="Not copied">
          <small>The clipboard refused it. Select the command and copy it yourself.</small>
          <CodeBlock>{curl}</CodeBlock>
        </PaneSection>
      )}
      {!asking && <ErrorNotice banner error={trial.error} />}
      {trial.data && (
        <PaneSection title="Run again as the test buyer">
          <Timeline
            steps={trial.data.steps.map((step) => ({
              ...step,
              kind: step.ok ? step.kind : "failed",
              when: `${formatCount(step.duration_ms)} ms`,
            }))}
          />
          {result && <CodeBlock>{isJson(result) ? indentJson(result) : result}</CodeBlock>}
        </PaneSection>
      )}
      {asking && (
        <Confirm
          title={`Run this again on ${server.name}?`}
          description="The server is live and gets the buyer's arguments, so whatever the call does is done again. The test buyer pays with gifted credit, which never counts as earned."
          action="Run again"
          command={trial}
          onConfirm={run}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
