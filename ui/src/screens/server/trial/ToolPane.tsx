import { Play } from "lucide-react";
import { useId, useMemo, useState } from "react";
import type { ItemView, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { CodeArea } from "../../../components/Field";
import { Form, Row } from "../../../components/Layout";
import { Pane, PaneSection } from "../../../components/Pane";
import { Switch } from "../../../components/Switch";
import { formatPrice } from "../items/PriceEditor";
import { ArgumentField } from "./ArgumentField";
import { argumentsOf, problemWith, type Typed, textOf, toJson } from "./schema";
import styles from "./Trial.module.css";
import { TrialReport } from "./TrialReport";

type Props = { server: ServerView; tool: ItemView; onClose: () => void };

export function ToolPane({ server, tool, onClose }: Props) {
  const formId = useId();
  const trial = useCommand("try_call");
  const all = useMemo(() => argumentsOf(tool.input_schema), [tool.input_schema]);
  const [typed, setTyped] = useState<Typed>(new Map());
  const [rawJson, setRawJson] = useState<string | null>(null);
  const [submitted, setSubmitted] = useState(false);
  const problems = all.map((argument) => problemWith(argument, textOf(argument, typed)));
  const obstacle = obstacleTo(server, tool);

  function buy() {
    setSubmitted(true);
    if (rawJson === null && problems.some(Boolean)) return trial.reset();
    trial.mutate({
      server: server.name,
      item: { kind: tool.kind, name: tool.name },
      arguments: rawJson ?? toJson(all, typed),
    });
  }

  const rawToggle = (
    <Row>
      <small>Raw JSON</small>
      <Switch label="Raw JSON" on={rawJson !== null} onToggle={(on) => setRawJson(on ? toJson(all, typed) : null)} />
    </Row>
  );

  return (
    <Pane
      label="Tool"
      title={
        <h2 className="truncate">
          <code className={styles.name}>{tool.name}</code>
        </h2>
      }
      summary={<PriceSummary tool={tool} />}
      onClose={onClose}
      footer={
        <>
          <small>
            {obstacle ??
              (server.mode === "test"
                ? "Runs the real tool, and pays with play money."
                : "Uses gifted credit, so it never counts as earned.")}
          </small>
          <Button
            type="submit"
            form={formId}
            variant="primary"
            icon={Play}
            disabled={obstacle !== undefined}
            busy={trial.isPending}
          >
            Test as a buyer
          </Button>
        </>
      }
    >
      {tool.description && (
        <PaneSection title="Description">
          <p className={styles.description}>{tool.description}</p>
        </PaneSection>
      )}
      <PaneSection title="Test arguments" aside={rawToggle}>
        <Form id={formId} onSubmit={buy}>
          {rawJson !== null ? (
            <CodeArea aria-label="Arguments as JSON" rows={8} value={rawJson} onText={setRawJson} />
          ) : (
            all.map((argument, position) => (
              <ArgumentField
                key={argument.name}
                argument={argument}
                text={typed.get(argument.name) ?? argument.initial}
                problem={submitted ? problems[position] : undefined}
                onText={(text) => setTyped(new Map(typed).set(argument.name, text))}
              />
            ))
          )}
          {rawJson === null && all.length === 0 && <small>This tool takes no arguments.</small>}
        </Form>
      </PaneSection>
      {(trial.data || trial.error) && <TrialReport mode={server.mode} trial={trial.data} error={trial.error} />}
    </Pane>
  );
}

function PriceSummary({ tool: { price } }: { tool: ItemView }) {
  if (price.access === "hidden") return "Hidden from buyers.";
  return (
    <>
      <strong>{formatPrice(price)}</strong>{" "}
      {price.access === "paid" ? "for each call that succeeds." : "for every buyer."}
    </>
  );
}

function obstacleTo(server: ServerView, tool: ItemView): string | undefined {
  if (tool.price.access === "hidden") return "Set a price first, or make it free.";
  return server.state === "stopped" ? "Start the server first." : undefined;
}
