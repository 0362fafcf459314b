import { Download } from "lucide-react";
import { useState } from "react";
import type { ExportFormat, ExportSubject, Mode } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { Row, Spacer } from "../../../components/Layout";
import { Modal } from "../../../components/Modal";
import { ErrorNotice } from "../../../components/Notice";
import { Segmented } from "../../../components/Segmented";
import { formatDays, timeZoneName } from "../../../format/days";
import type { Days } from "../range/ranges";
import styles from "./Export.module.css";
import { FORMATS, useExport } from "./useExport";

const SUBJECTS: { value: ExportSubject; label: string; hint: string }[] = [
  { value: "calls", label: "Calls", hint: "Every paid call and refund, with its buyer, price and cost." },
  { value: "payments", label: "Payments", hint: "Every payment and refund, with its rail." },
  {
    value: "statement",
    label: "Monthly statement",
    hint: "Totals, tools and rails for each month in the range.",
  },
];

const FORMAT_HINTS: Record<ExportFormat, string> = {
  csv: "In dollars, for spreadsheets",
  json: "In millionths of a dollar, for programs",
};

export function ExportButton({ mode, days }: { mode: Mode; days: Days | undefined }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={Download} disabled={!days} onClick={() => setOpen(true)}>
        Export
      </Button>
      {open && days && <ExportDialog mode={mode} days={days} onClose={() => setOpen(false)} />}
    </>
  );
}

function ExportDialog({ mode, days, onClose }: { mode: Mode; days: Days; onClose: () => void }) {
  const [subject, setSubject] = useState<ExportSubject>("calls");
  const [format, setFormat] = useState<ExportFormat>("csv");
  const { start, isBusy, refusal } = useExport();
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" busy={isBusy}>
        {isBusy ? "An export is running…" : "Save to Downloads"}
      </Button>
    </>
  );
  return (
    <Modal
      title={`Export ${mode} records`}
      description={`${formatDays(days.from, days.to)}, in ${timeZoneName()}.`}
      actions={actions}
      onSubmit={() => start({ mode, subject, format, filter: { range: { from: days.from, to: days.to } } }, onClose)}
      onDismiss={onClose}
    >
      <fieldset className={styles.subjects} aria-label="What to export">
        {SUBJECTS.map(({ value, label, hint }) => (
          <label key={value}>
            <input type="radio" name="subject" checked={value === subject} onChange={() => setSubject(value)} />
            <span>{label}</span>
            <small>{hint}</small>
          </label>
        ))}
      </fieldset>
      <Row>
        <Segmented label="Format" options={FORMATS} value={format} onPick={setFormat} />
        <small>{FORMAT_HINTS[format]}</small>
        <Spacer />
      </Row>
      <ErrorNotice error={refusal} />
    </Modal>
  );
}
