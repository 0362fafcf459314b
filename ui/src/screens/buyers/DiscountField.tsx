import { type Option, TextInput } from "../../components/Field";
import field from "../../components/Field.module.css";
import { Row } from "../../components/Layout";
import { Segmented } from "../../components/Segmented";
import type { DiscountDraft } from "./discount";

const KINDS: Option<DiscountDraft["kind"]>[] = [
  { value: "none", label: "Full price" },
  { value: "percent", label: "Discount" },
  { value: "free", label: "Free access" },
];

const HINTS: Record<DiscountDraft["kind"], string> = {
  none: "They pay your listed prices.",
  percent: "A whole percentage, taken off every price.",
  free: "They are never charged, and need no credit.",
};

export function DiscountField({ draft, onChange }: { draft: DiscountDraft; onChange: (draft: DiscountDraft) => void }) {
  return (
    <div className={field.field}>
      <span className={field.label}>What they pay</span>
      <Row>
        <Segmented
          label="What they pay"
          options={KINDS}
          value={draft.kind}
          onPick={(kind) => onChange({ ...draft, kind })}
        />
        {draft.kind === "percent" && (
          <>
            <TextInput
              aria-label="Percent off"
              inputMode="numeric"
              style={{ width: 56 }}
              value={draft.percent}
              onText={(percent) => onChange({ ...draft, percent })}
            />
            <span aria-hidden>% off</span>
          </>
        )}
      </Row>
      <small>{HINTS[draft.kind]}</small>
    </div>
  );
}
