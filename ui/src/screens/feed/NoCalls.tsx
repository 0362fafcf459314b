import { Activity, SearchX } from "lucide-react";
import type { Mode } from "../../api/generated";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { NoSales } from "../../components/NoSales";

/** `onClear` is given when a filter may be hiding calls. */
export function NoCalls({ mode, onClear }: { mode: Mode; onClear: (() => void) | undefined }) {
  if (!onClear) return <NoSales icon={Activity} title={`No ${mode} calls since Tollbar started`} mode={mode} />;
  return (
    <Empty icon={SearchX} title="No calls match" action={<Button onClick={onClear}>Clear the filters</Button>}>
      The feed holds recent calls only.
    </Empty>
  );
}
