import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { FormField, ItemView } from "../../../api/generated";
import { CodeArea } from "../../../components/Field";
import { KINDS } from "../../../components/kinds";
import { Form, Row } from "../../../components/Layout";
import { Notice } from "../../../components/Notice";
import { PaneSection } from "../../../components/Pane";
import { Switch } from "../../../components/Switch";
import { ArgumentField } from "./ArgumentField";
import { problemWith, textOf } from "./form";
import styles from "./Trial.module.css";
import { useArguments } from "./useArguments";

type Props = {
  formId: string;
  item: ItemView;
  fields: FormField[];
  quote: (json: string) => ReactNode;
  /** With null if a field is faulty. */
  onSubmit: (json: string | null) => void;
};

/** The arguments that both the quote and the test buyer use. */
export function SampleCall({ formId, item, fields, quote, onSubmit }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const { typed, json, raw, showRaw, type, typeRaw } = useArguments(fields);
  const [submitted, setSubmitted] = useState(false);
  const problems = fields.map((argument) => problemWith(argument, textOf(argument, typed)));
  const { noun, namedByUri } = KINDS[item.kind];

  function submit() {
    flushSync(() => setSubmitted(true));
    // The button is in the footer, so the faulty field may be out of sight.
    const faulty = form.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    // WebKit's focus() reveals only the caret, which leaves the field under the quote.
    faulty?.focus({ preventScroll: true });
    faulty?.scrollIntoView({ block: "center" });
    onSubmit(!raw && problems.some(Boolean) ? null : json);
  }

  const rawToggle = (
    <Row>
      <small>Raw JSON</small>
      <Switch label="Raw JSON" on={raw !== undefined} onToggle={showRaw} />
    </Row>
  );

  return (
    <PaneSection title="Sample arguments" aside={!namedByUri && rawToggle}>
      <Form ref={form} id={formId} className={styles.sample} onSubmit={submit}>
        {raw ? (
          <CodeArea aria-label="Arguments as JSON" rows={8} value={json} onText={typeRaw} />
        ) : (
          fields.map((argument, position) => (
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
        {!raw && fields.length === 0 && <small>This {noun} takes no arguments.</small>}
        {quote(json)}
      </Form>
    </PaneSection>
  );
}
