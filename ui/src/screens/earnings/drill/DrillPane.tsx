import { Download } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Mode } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { Row } from "../../../components/Layout";
import link from "../../../components/Link.module.css";
import { ErrorNotice } from "../../../components/Notice";
import { Pane } from "../../../components/Pane";
import { formatDays } from "../../../format/days";
import { formatClock } from "../../../format/time";
import { FORMATS, useExport } from "../export/useExport";
import styles from "./Drill.module.css";
import { type Drill, filterOf } from "./drill";
import { RecordList } from "./RecordList";

type Props = { mode: Mode; drill: Drill; onClose: () => void };

export function DrillPane({ mode, drill, onClose }: Props) {
  const { title, subject, days, facts, note } = drill;
  const exporter = useExport();
  const [opened] = useState(() => ({ atMs: Date.now(), by: document.activeElement }));
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);

  function close() {
    onClose();
    if (opened.by instanceof HTMLElement) opened.by.focus();
  }

  const footer = (
    <>
      <small>Export these</small>
      <Row>
        {FORMATS.map(({ value: format, label }) => (
          <Button
            key={format}
            small
            icon={Download}
            aria-label={`Export as ${label}`}
            busy={exporter.isBusy}
            onClick={() => exporter.start({ mode, subject, format, filter: filterOf(drill) })}
          >
            {label}
          </Button>
        ))}
      </Row>
    </>
  );
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears Escape from the controls within
    <div className={styles.frame} onKeyDown={(event) => event.key === "Escape" && close()}>
      <Pane
        label="Behind the figure"
        title={
          <h2 ref={heading} className={styles.title} tabIndex={-1} title={title}>
            <bdi>{title}</bdi>
          </h2>
        }
        summary={`${formatDays(days.from, days.to)}, as of ${formatClock(opened.atMs)}`}
        footer={footer}
        onClose={close}
      >
        <div className={styles.summary}>
          <dl className={styles.facts}>
            {facts.map(({ label, value, open }) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  {open ? (
                    <button type="button" className={link.link} aria-label={`${label}: ${value}`} onClick={open}>
                      {value}
                    </button>
                  ) : (
                    value
                  )}
                </dd>
              </div>
            ))}
          </dl>
          {note && <small>{note}</small>}
        </div>
        <ErrorNotice banner error={exporter.refusal} />
        <RecordList mode={mode} drill={drill} />
      </Pane>
    </div>
  );
}
