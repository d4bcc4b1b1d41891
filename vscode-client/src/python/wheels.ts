// Where the packages with compiled code can be had. It has to be known before the user allows any download.

import { isAtLeast, type Python, type Version } from "./probe";

const TENSORFLOW_PLATFORMS = ["linux-x86_64", "linux-aarch64", "macosx-arm64", "win-amd64"];
const TOO_NEW_FOR_TENSORFLOW: Version = [3, 15];

/** Such as "Python 3.13 on win-arm64". */
export function describe({ version, platform, isFreeThreaded }: Python): string {
  return `${isFreeThreaded ? "free-threaded " : ""}Python ${version.join(".")} on ${platform}`;
}

export function hasTensorflowWheel(python: Python): boolean {
  const isUsual = TENSORFLOW_PLATFORMS.includes(python.platform) && !python.isFreeThreaded;
  return isUsual && !isAtLeast(python, TOO_NEW_FOR_TENSORFLOW);
}

/** What to do instead, where the server's own packages have no wheels. Windows on ARM also runs x64 programs. */
export function obstacleToServer(python: Python): string | undefined {
  if (python.platform !== "win-arm64" && python.platform !== "win32") return undefined;
  const instead =
    python.platform === "win32" ? "a 64-bit Python" : "an x64 Python, which Windows on ARM runs too";
  return `pygraphviz has no wheel for ${describe(python)}. Install ${instead}, and try again.`;
}
