import { Play } from "lucide-react";
import { useId, useState } from "react";
import type { ItemView, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { CodeArea } from "../../../components/Field";
import { WrappedName } from "../../../components/ItemName";
import { KINDS } from "../../../components/kinds";
import { Form, Row } from "../../../components/Layout";
import { Notice } from "../../../components/Notice";
import { Pane, PaneSection } from "../../../components/Pane";
import { Switch } from "../../../components/Switch";
import { ChangeNotice } from "../items/ChangeNotice";
import { formatPrice } from "../items/PriceEditor";
import { ArgumentField } from "./ArgumentField";
import { problemWith, textOf } from "./schema";
import styles from "./Trial.module.css";
import { TrialReport } from "./TrialReport";
import { useArguments } from "./useArguments";

type Props = { server: ServerView; item: ItemView; onClose: () => void };

export function ItemPane({ server, item, onClose }: Props) {
  const formId = useId();
  const trial = useCommand("try_call");
  const { all, typed, json, raw, showRaw, type, typeRaw } = useArguments(item.input_schema);
  const [submitted, setSubmitted] = useState(false);
  const problems = all.map((argument) => problemWith(argument, textOf(argument, typed)));
  const obstacle = obstacleTo(server, item);
  const { kind, name } = item;
  const { label, noun, use, namedByUri } = KINDS[kind];

  function buy() {
    setSubmitted(true);
    if (!raw && problems.some(Boolean)) return trial.reset();
    trial.mutate({ server: server.name, item: { kind, name }, arguments: json });
  }

  const rawToggle = (
    <Row>
      <small>Raw JSON</small>
      <Switch label="Raw JSON" on={raw !== undefined} onToggle={showRaw} />
    </Row>
  );

  return (
    <Pane
      label={label}
      title={
        <h2 className={namedByUri ? styles.uri : styles.name}>
          <WrappedName name={name} />
        </h2>
      }
      summary={<PriceSummary item={item} />}
      onClose={onClose}
      footer={
        <>
          <small>
            {obstacle ??
              (server.mode === "test"
                ? `A real ${use}, paid with play money.`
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
      {item.schema_changed && <ChangeNotice server={server.name} item={item} />}
      {item.description && (
        <PaneSection title="Description">
          <p className={styles.description}>{item.description}</p>
        </PaneSection>
      )}
      <PaneSection title="Test arguments" aside={!namedByUri && rawToggle}>
        <Form id={formId} onSubmit={buy}>
          {raw ? (
            <CodeArea aria-label="Arguments as JSON" rows={8} value={json} onText={typeRaw} />
          ) : (
            all.map((argument, position) => (
              <ArgumentField
                key={argument.name}
                argument={argument}
                text={typed.get(argument.name) ?? argument.initial}
                problem={submitted ? problems[position] : undefined}
                onText={(text) => type(argument.name, text)}
              />
            ))
          )}
          {raw?.problem && <Notice tone="danger">{raw.problem}</Notice>}
          {!raw && all.length === 0 && <small>This {noun} takes no arguments.</small>}
        </Form>
      </PaneSection>
      {(trial.data || trial.error) && <TrialReport mode={server.mode} trial={trial.data} error={trial.error} />}
    </Pane>
  );
}

function PriceSummary({ item: { kind, price } }: { item: ItemView }) {
  if (price.access === "hidden") return "Hidden from buyers.";
  return (
    <>
      <strong>{formatPrice(price)}</strong>{" "}
      {price.access === "paid" ? `for each ${KINDS[kind].use} that succeeds.` : "for every buyer."}
    </>
  );
}

function obstacleTo(server: ServerView, item: ItemView): string | undefined {
  if (item.price.access === "hidden") return "Set a price first, or make it free.";
  return server.state === "stopped" ? "Start the server first." : undefined;
}
