import { Badge } from "../../components/Badge";
import { Spacer } from "../../components/Layout";
import { useCountToFix } from "./useCheckup";

export function ToFix() {
  const count = useCountToFix();
  if (count === 0) return null;
  return (
    <>
      <Spacer />
      <Badge tone="danger">{count} to fix</Badge>
    </>
  );
}
