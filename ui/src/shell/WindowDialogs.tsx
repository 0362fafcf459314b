import { BackUpDialog } from "../screens/backups/BackUpDialog";
import { RestoreDialog } from "../screens/backups/RestoreDialog";
import { ResumeDialog } from "../screens/backups/ResumeDialog";
import { IssueKey } from "../screens/buyers/keys/IssueKey";
import { ImportDialog } from "../screens/import/ImportDialog";
import { PriceAll } from "../screens/server/items/PriceAll";
import { ConfirmRemoval } from "../screens/server/ServerMenu";
import { closeDialog, useDialog } from "../state/dialog";
import { useLedger } from "../state/preferences";
import { openBuyer } from "../state/route";
import { Palette } from "./palette/Palette";
import { ShortcutSheet } from "./ShortcutSheet";

export function WindowDialogs() {
  const dialog = useDialog();
  const ledger = useLedger();
  switch (dialog?.type) {
    case "palette":
      return <Palette />;
    case "shortcuts":
      return <ShortcutSheet />;
    case "import":
      return <ImportDialog origin={dialog.origin} ticked={dialog.ticked} filledIn={dialog.filledIn} />;
    case "remove":
      return <ConfirmRemoval name={dialog.server} onClose={closeDialog} />;
    case "price-all":
      return <PriceAll server={dialog.server} onClose={closeDialog} />;
    case "issue-key":
      return <IssueKey mode={ledger} onIssued={openBuyer} onClose={closeDialog} />;
    case "back-up":
    case "move":
      return <BackUpDialog moving={dialog.type === "move"} />;
    case "restore":
      return <RestoreDialog file={dialog.file} />;
    case "resume":
      return <ResumeDialog />;
    case undefined:
      return null;
  }
}
