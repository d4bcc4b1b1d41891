import { showInfo } from "../notifications";
import type { Extra } from "../python/pip";
import { interpreterSetting } from "../settings";
import type { Installer } from "./installer";
import { choosePython } from "./pythonPicker";
import { faultOfSetting, reportTrouble } from "./trouble";

/** What the server's error has as its data, when a run finds no runtime. */
export interface MissingRuntime {
  missingRuntime: string;
  extra: Extra;
}

const SIZES: Record<Extra, string> = {
  run: "ONNX Runtime and LiteRT (about 150 MB)",
  tensorflow: "it (about 2 GB)",
};

/** Says whether it was installed. An interpreter that the user named is theirs to mend. */
export async function offerRuntime(
  { missingRuntime, extra }: MissingRuntime,
  cause: string,
  installer: Installer,
): Promise<boolean> {
  const setting = `${extra}.python` as const;
  const named = ([setting, "run.python"] as const).find(interpreterSetting);
  if (named) {
    void reportTrouble((await faultOfSetting(named)) ?? `The model was not run: ${cause}.`, named);
    return false;
  }
  const obstacle = extra === "tensorflow" && (await installer.obstacleToTensorflow());
  if (obstacle) {
    void reportTrouble(`Running this model needs TensorFlow. ${obstacle}`, setting);
    return false;
  }
  const choice = await showInfo(
    `Running this model needs ${missingRuntime}. Install ${SIZES[extra]} in ${installer.place}?`,
    "Install and Run",
    "Choose Python",
  );
  if (choice === "Choose Python") await choosePython(setting);
  return choice === "Install and Run" && installer.installExtra(extra);
}
