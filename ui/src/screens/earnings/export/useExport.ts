import type { Export, ExportFormat } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import type { Option } from "../../../components/Field";

export const FORMATS: Option<ExportFormat>[] = [
  { value: "csv", label: "CSV" },
  { value: "json", label: "JSON" },
];

/** The engine runs one export at a time, which goes on while other screens are open. */
export function useExport() {
  const starting = useCommand("export_start");
  const latest = useRead("export_progress", {});
  return {
    start: (wanted: Export, onStarted?: () => void) => starting.mutate({ export: wanted }, { onSuccess: onStarted }),
    isBusy: starting.isPending || latest.data?.done === false,
    refusal: starting.error,
  };
}
